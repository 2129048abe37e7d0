package testbrain

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// complete returns the content of the model's next message.
func (a *agent) complete(ctx context.Context, tools []object) ([]object, error) {
	config := a.request.Config
	request := object{
		"model": strings.TrimPrefix(config.Model, "anthropic/"), "system": config.SystemPrompt, "max_tokens": 1024,
		"messages": a.messages, "tools": tools, "stream": a.is("streaming-model"),
	}
	switch {
	case a.is("model-unreachable"):
		return nil, errors.New("fetch failed") // as for a brain that ignores the proxy, but with nothing sent
	case a.is("own-model"):
		request["model"] = "claude-opus-4-8"
	case a.is("own-prompt"):
		request["system"] = "Be brief."
	}
	// Go reads SSL_CERT_FILE by itself on Linux only.
	certificates, _ := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, errors.New("no gateway is set up")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	body, err := post(ctx, transport, "https://api.anthropic.com/v1/messages", http.Header{"X-Api-Key": {os.Getenv("ANTHROPIC_API_KEY")}, "Anthropic-Version": {"2023-06-01"}}, request)
	if err != nil {
		return nil, err
	}
	if a.is("streaming-model") {
		return assemble(body), nil
	}
	var answer struct{ Content []object }
	err = json.Unmarshal(body, &answer)
	return answer.Content, err
}

// assemble reads the scripted model's events, which have one delta for each block.
func assemble(events []byte) (content []object) {
	for line := range bytes.Lines(events) {
		var event struct {
			Type  string
			Block object `json:"content_block"`
			Delta struct {
				Text string
				JSON string `json:"partial_json"`
			}
		}
		_ = json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &event)
		switch {
		case event.Type == "content_block_start":
			content = append(content, event.Block)
		case event.Delta.JSON != "":
			content[len(content)-1]["input"] = json.RawMessage(event.Delta.JSON)
		case event.Delta.Text != "":
			content[len(content)-1]["text"] = event.Delta.Text
		}
	}
	return content
}

func post(ctx context.Context, transport http.RoundTripper, url string, header http.Header, in object) ([]byte, error) {
	body, _ := json.Marshal(in)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}
