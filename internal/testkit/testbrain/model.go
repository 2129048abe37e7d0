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

// answer is the model's message.
type answer struct {
	Content    []object
	StopReason string `json:"stop_reason"`
}

// statusError is a response that is not 200.
type statusError struct {
	*http.Response
	body []byte
}

func (e statusError) Error() string { return fmt.Sprintf("%s: %s", e.Status, e.body) }

// complete asks once more, at once, after a failure that may pass.
func (a *agent) complete(ctx context.Context, tools []object) (answer, error) {
	reply, err := a.ask(ctx, tools)
	if failure, ok := errors.AsType[statusError](err); ok && failure.Header.Get("X-Should-Retry") != "false" && !a.is("never-retries") {
		return a.ask(ctx, tools)
	}
	return reply, err
}

// endpoint returns where the model is, its name there, and the header that holds the key.
func (a *agent) endpoint() (url, model string, header http.Header) {
	config := a.request.Config
	url, model = "https://api.anthropic.com/v1/messages", strings.TrimPrefix(config.Model, "anthropic/")
	header = http.Header{"X-Api-Key": {os.Getenv("ANTHROPIC_API_KEY")}}
	if config.Profile.Mode != "managed" || a.is("ignores-profile") || a.is("profile-at-first-only") && a.served.Load() > 0 || a.is("restore-loses-profile") && a.resumed && a.served.Load() == 0 {
		return url, model, header
	}
	if url = config.Profile.BaseURL + "/v1/messages"; a.is("joins-base-url-wrongly") {
		url = config.Profile.BaseURL + "/messages"
	}
	if !a.is("ignores-auth-env") {
		header = http.Header{"Authorization": {"Bearer " + os.Getenv(config.Profile.AuthEnv)}}
	}
	if !a.is("strips-managed-prefix") {
		model = config.Model
	}
	return url, model, header
}

func (a *agent) systemPrompt() string {
	prompt := a.request.Config.SystemPrompt
	switch {
	case a.is("own-prompt"):
		prompt = "Be brief."
	case a.is("first-line-of-prompt"):
		prompt, _, _ = strings.Cut(prompt, "\n")
	case a.is("prompt-at-first-only") && a.resumed, a.is("no-prompt-after-tools") && a.steps > 1:
		prompt = "Carry on."
	case a.is("indents-prompt"):
		prompt = "<prompt>\n  " + strings.ReplaceAll(prompt, "\n", "\n  ") + "\n</prompt>"
	}
	if a.is("own-preamble") {
		prompt = strings.Repeat("Mind your manners. ", 30) + "Your task: " + prompt
	}
	return prompt + a.listSkills()
}

func (a *agent) modelRequest(tools []object) (url string, header http.Header, request object) {
	url, model, header := a.endpoint()
	header.Set("Anthropic-Version", "2023-06-01")
	request = object{"model": model, "system": a.systemPrompt(), "max_tokens": 1024, "messages": a.messages, "stream": !a.is("whole-replies")}
	if tools != nil {
		request["tools"] = tools
	}
	switch {
	case a.is("own-model"), a.is("model-at-first-only") && a.resumed, a.is("restore-loses-model") && a.resumed && a.served.Load() == 0:
		request["model"] = "claude-opus-4-8"
	case a.is("haiku-later") && a.resumed && a.request.Config.Profile.Mode == "":
		request["model"] = "claude-haiku-4-5"
	case a.is("asks-for-gpt"):
		request["model"] = "gpt-5.6-sol"
	case a.is("no-version-header"), a.is("no-version-for-openrouter") && a.request.Config.Profile.Mode != "":
		header.Del("Anthropic-Version")
	case a.is("no-max-tokens"):
		delete(request, "max_tokens")
	case a.is("trims-history"):
		request["messages"] = a.messages[max(0, len(a.messages)-21):]
	case a.is("keeps-three-turns"):
		request["messages"] = lastTurns(a.messages, 3)
	case a.is("adaptive-thinking"):
		request["thinking"] = object{"type": "adaptive"}
	case a.is("no-thinking"):
		request["thinking"] = object{"type": "disabled"}
	case a.is("one-call-at-a-time"):
		request["tool_choice"] = object{"type": "auto", "disable_parallel_tool_use": true}
	}
	return url, header, request
}

func (a *agent) ask(ctx context.Context, tools []object) (reply answer, _ error) {
	if a.is("model-unreachable") {
		return reply, errors.New("fetch failed") // as for a brain that ignores the proxy, but with nothing sent
	}
	// Go reads SSL_CERT_FILE by itself on Linux only.
	certificates, _ := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return reply, errors.New("no gateway is set up")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	a.steps++
	url, header, request := a.modelRequest(tools)
	body, err := post(ctx, deafTransport{transport, a.is("deaf-while-streaming")}, url, header, request)
	if ctx.Err() != nil && err != nil {
		a.replyAborted(body)
	}
	switch {
	case err != nil && (!errors.Is(err, io.ErrUnexpectedEOF) || !a.is("ignores-dropped-stream")):
		return reply, err
	case a.is("whole-replies"):
		err = json.Unmarshal(body, &reply)
		return reply, err
	}
	return a.assemble(body)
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
		err = statusError{response, body}
	}
	return body, err
}
