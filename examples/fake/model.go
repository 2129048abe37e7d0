package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

// model is a client of the Anthropic Messages API.
type model struct{ client *http.Client }

// endpointProfile is empty for an organisation that has its own key.
type endpointProfile struct {
	Mode    string `json:"mode"`
	BaseURL string `json:"base_url"`
	AuthEnv string `json:"auth_env"`
}

// endpoint is where a model is, its name there, and the header that holds the key.
type endpoint struct {
	url, model string
	header     http.Header
}

func (p endpointProfile) endpoint(model string) endpoint {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if p.Mode == "managed" {
		header.Set("Authorization", "Bearer "+os.Getenv(p.AuthEnv))
		return endpoint{p.BaseURL + "/v1/messages", model, header}
	}
	header.Set("X-Api-Key", os.Getenv("ANTHROPIC_API_KEY"))
	return endpoint{"https://api.anthropic.com/v1/messages", strings.TrimPrefix(model, "anthropic/"), header}
}

type message struct {
	Role    string   `json:"role"`
	Content []object `json:"content"`
}

type modelRequest struct {
	Model     string    `json:"model"`
	System    string    `json:"system,omitempty"`
	MaxTokens int       `json:"max_tokens"`
	Stream    bool      `json:"stream"`
	Tools     []object  `json:"tools,omitempty"`
	Messages  []message `json:"messages"`
}

type modelAnswer struct {
	message
	ID         string `json:"id"`
	Model      string `json:"model"`
	StopReason string `json:"stop_reason"`
	Usage      usage  `json:"usage"`
}

// cutShort reports whether the model ran out of room, so that a call may lack its end.
func (a *modelAnswer) cutShort() bool {
	return a.StopReason == "max_tokens" || a.StopReason == "model_context_window_exceeded"
}

type usage struct {
	Input         int `json:"input_tokens"`
	Output        int `json:"output_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
}

func (u *usage) add(more usage) {
	u.Input += more.Input
	u.Output += more.Output
	u.CacheCreation += more.CacheCreation
	u.CacheRead += more.CacheRead
}

// newModel goes through the platform's proxy, which swaps the placeholder key
// for the real one.
func newModel() (*model, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	// Go reads SSL_CERT_FILE by itself on Linux, but not on macOS.
	if path := os.Getenv("SSL_CERT_FILE"); path != "" {
		certificates, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("reading SSL_CERT_FILE: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates)
	}
	return &model{client: &http.Client{Transport: transport}}, nil
}

// complete asks again after a failure that may pass. The platform retries a failed turn too.
func (m *model) complete(ctx context.Context, at endpoint, request modelRequest) (answer modelAnswer, err error) {
	const retries = 2
	for try := 0; ; try++ {
		err = post(ctx, m.client, at.url, at.header, request, func(stream io.Reader) (err error) {
			answer, err = readAnswer(stream)
			return err
		})
		wait, passing := backOff(err, try)
		if !passing || try == retries {
			return answer, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

func backOff(err error, try int) (wait time.Duration, passing bool) {
	wait = 200 * time.Millisecond << try
	var failure *statusError
	if !errors.As(err, &failure) {
		return wait, errors.Is(err, errBrokeOff)
	}
	if seconds, err := strconv.Atoi(failure.header.Get("Retry-After")); err == nil {
		wait = time.Duration(seconds) * time.Second
	}
	passing = failure.status == http.StatusTooManyRequests || failure.status >= http.StatusInternalServerError
	return wait, passing && failure.header.Get("X-Should-Retry") != "false"
}
