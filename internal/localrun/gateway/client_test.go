package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/oc-runtime/oc/internal/proc"
)

const (
	messagesURL  = "https://api.anthropic.com/v1/messages?beta=true"
	responsesURL = "https://api.openai.com/v1/responses"
	chatURL      = "https://api.openai.com/v1/chat/completions"
)

// brain is a client that knows only what Env tells it, with a gateway of its own.
type brain struct {
	*Gateway
	t         testing.TB
	transport *http.Transport
	key       string

	began chan Request
	ended chan Call

	mu       sync.Mutex
	warnings []string
}

func newBrain(t testing.TB, options Options) *brain {
	t.Helper()
	b := &brain{t: t, began: make(chan Request, 100), ended: make(chan Call, 100)}
	options.Dir, options.Session = t.TempDir(), t.Name()
	options.Observe = func() Observer {
		return Observer{Began: func(r Request) { b.began <- r }, Ended: func(c Call) { b.ended <- c }}
	}
	options.Warn = func(message string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.warnings = append(b.warnings, message)
	}
	b.Gateway = must(Start(options))
	t.Cleanup(func() { b.Close() })
	b.configure(b.Env())
	return b
}

func (b *brain) configure(env []string) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(proc.Getenv(env, "SSL_CERT_FILE"))))
	b.key = b.Placeholder()
	b.transport = &http.Transport{
		Proxy:           http.ProxyURL(must(url.Parse(proc.Getenv(env, "HTTPS_PROXY")))),
		TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
	}
	b.t.Cleanup(b.transport.CloseIdleConnections)
}

func (b *brain) send(ctx context.Context, target, body string) (*http.Response, error) {
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if strings.Contains(target, anthropicHost) {
		request.Header.Set("X-Api-Key", b.key)
		request.Header.Set("Anthropic-Version", "2023-06-01")
	} else {
		request.Header.Set("Authorization", "Bearer "+b.key)
	}
	return b.transport.RoundTrip(request)
}

// stream returns a reply's body, for the caller to read and close.
func (b *brain) stream(ctx context.Context, target, body string) io.ReadCloser {
	response, err := b.send(ctx, target, body)
	if err != nil {
		b.t.Fatal(err)
	}
	return response.Body
}

// readUntil reads lines up to one that holds text.
func readUntil(body io.Reader, text string) {
	lines := bufio.NewReader(body)
	for line := ""; !strings.Contains(line, text); {
		line = must(lines.ReadString('\n'))
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (b *brain) post(target, body string) reply {
	b.t.Helper()
	response, err := b.send(b.t.Context(), target, body)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		b.t.Fatalf("after %q: %v", text, err)
	}
	return reply{response.StatusCode, response.Header, string(text)}
}

// failure returns the error of a request that must get no answer.
func (b *brain) failure(ctx context.Context, target, body string) string {
	response, err := b.send(ctx, target, body)
	if err == nil {
		response.Body.Close()
		b.t.Errorf("%s answered %s", target, response.Status)
		return ""
	}
	return err.Error()
}

// call returns the last call, which must have ended before its reply did.
func (b *brain) call() Call {
	b.t.Helper()
	if len(b.ended) == 0 {
		b.t.Fatal("no call has ended")
	}
	for len(b.ended) > 1 {
		<-b.ended
	}
	return <-b.ended
}

func (b *brain) warned() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Join(b.warnings, "\n")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantAll(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in:\n%s", part, text)
		}
	}
}
