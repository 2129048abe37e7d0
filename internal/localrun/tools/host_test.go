package tools

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
)

func TestOnlyTheBrainCanCallTools(t *testing.T) {
	host, err := Start(Options{Enabled: contract.Tools()})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	calls := 0
	turn := host.Open(t.Context(), Hooks{Ended: func(Call) { calls++ }})
	guessed, _ := url.Parse(host.Endpoint())
	guessed.Path = "/mcp"

	for _, c := range []struct {
		caller, url, origin string
		status              int
	}{
		{"the brain", host.Endpoint(), "", http.StatusOK},
		{"a web page", host.Endpoint(), "https://example.com", http.StatusForbidden},
		{"one who knows only the port", guessed.String(), "", http.StatusNotFound},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, c.url,
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"say","arguments":{"text":"hi"}}}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Origin": {c.origin}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status {
			t.Errorf("%s got %s: %s", c.caller, response.Status, body)
		}
	}
	if turn.Close(); calls != 1 {
		t.Errorf("say ran %d times, want once", calls)
	}
}
