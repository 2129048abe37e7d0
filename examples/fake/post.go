package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// statusError is an HTTP response that is not a success.
type statusError struct {
	url    string
	status int
	header http.Header
	body   []byte
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d: %s", e.url, e.status, bytes.TrimSpace(e.body))
}

// post sends in as JSON, and gives the body of a success to read.
func post(ctx context.Context, client *http.Client, url string, header http.Header, in any, read func(io.Reader) error) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.StatusCode >= http.StatusMultipleChoices {
		body, _ = io.ReadAll(response.Body) // the status is the answer, and this only explains it
		return &statusError{url, response.StatusCode, response.Header, body}
	}
	return read(response.Body)
}
