package tools

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
)

const both = "application/json, text/event-stream"

func openHost(t *testing.T, hooks Hooks) (*Host, *Turn) {
	host, err := Start(Options{Enabled: contract.Tools()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return host, host.Open(t.Context(), hooks)
}

func send(ctx context.Context, host *Host, method, accept, version, message string) (*http.Response, error) {
	request, _ := http.NewRequestWithContext(ctx, method, host.Endpoint(), strings.NewReader(`{"jsonrpc":"2.0","id":1,`+message+`}`))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}, versionHeader: {version}}
	return http.DefaultClient.Do(request)
}

func TestRequestsAreAnsweredAsInProduction(t *testing.T) {
	host, _ := openHost(t, Hooks{})
	const list, hello = `"method":"tools/list"`, `"method":"initialize","params":{"protocolVersion":"2026-07-28","capabilities":{},"clientInfo":{"name":"a","version":"1"}}`
	for _, c := range []struct {
		method, accept, version, message string
		status                           int
		says                             string
	}{
		{"POST", both, "2025-11-25", list, 200, `"name":"bash"`},
		{"POST", both, "", list, 200, `"name":"bash"`},
		{"POST", "*/*", "", list, 406, "must name both"},
		{"POST", "application/json", "", list, 406, "must name both"},
		{"GET", "*/*", "", list, 406, "must name text/event-stream"},
		{"POST", both, "2026-07-28", list, 400, "Unsupported protocol version: 2026-07-28"},
		{"POST", both, "2026-07-28", `"method":"server/discover"`, 400, "Unsupported protocol version"},
		{"GET", both, "2026-07-28", list, 400, "Unsupported protocol version"},
		{"POST", both, "2026-07-28", hello, 200, `"protocolVersion":"2025-11-25"`},
		{"POST", both, "", `"method":"tools/call","params":{"name":"edit"}`, 200, `Tool edit not found"}],"isError":true`},
		{"POST", both, "", `"method":"tools/call","params":{"name":"say","arguments":{"text":7}}`, 200, `"isError":true`},
		{"POST", both, "", `"method":"tools/call","params":{"name":"say"}`, 200, `"isError":true`},
		{"POST", both, "2024-10-07", list, 200, `"name":"bash"`},
		{"POST", both, "", list + `,"params":null`, 400, "params must be an object"},
		{"POST", both, "", list + `,"id":null`, 400, "id must be"},
		{"POST", both, "", list + `,"id":1.5`, 400, "id must be"},
		{"POST", both, "", list + `,"trace":1`, 400, "a key other than"},
		{"POST", both, "", list + `,"params":{"cursor":null}`, 200, `"code":-32603`},
		{"POST", both, "", `"method":"tools/call","params":{"name":"ls","arguments":null}`, 200, `"code":-32603`},
		{"POST", both, "", strings.Replace(hello, `,"version":"1"`, "", 1), 200, `clientInfo with name and version"},"id":1`},
		{"DELETE", both, "", list, 200, ""},
	} {
		response, err := send(t.Context(), host, c.method, c.accept, c.version, c.message)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.says) {
			t.Errorf("%+v: got %s: %.300s", c, response.Status, body)
		}
	}
}

func TestFinishNamesWhatIsLeftOpenAndEndsIt(t *testing.T) {
	for _, closed := range []bool{true, false} {
		host, turn := openHost(t, Hooks{})
		response, err := send(t.Context(), host, "GET", eventStream, "", "")
		if err != nil || response.Header.Get("Content-Type") != eventStream {
			t.Fatal(response, err)
		}
		if closed {
			response.Body.Close()
		}
		if open := turn.Finish(); (open == "") != closed {
			t.Errorf("closed: %t; left open: %q", closed, open)
		}
		if _, err := io.ReadAll(response.Body); err == nil {
			t.Error("the stream was not cut")
		}
	}

	began := make(chan struct{})
	host, turn := openHost(t, Hooks{Began: func(ctx context.Context, _ Call) error {
		close(began)
		<-ctx.Done()
		return nil
	}})
	go func() {
		if response, err := send(t.Context(), host, "POST", both, "", `"method":"tools/call","params":{"name":"say","arguments":{"text":"hi"}}`); err == nil {
			response.Body.Close()
		}
	}()
	if <-began; turn.Finish() == "" {
		t.Error("a call that is still running was not named")
	}
}
