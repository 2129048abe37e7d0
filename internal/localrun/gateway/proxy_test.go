package gateway

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestThePlaceholderIsInTheVariablesOfTheSDKAndTheModel(t *testing.T) {
	for runtime, want := range map[string][2]bool{
		"claude anthropic/claude-opus-4-8": {true, false}, "claude opus": {true, false}, "codex openai/gpt-5.6-sol": {false, true},
		"claude openai/gpt-5.6-sol": {true, true}, "claude gpt-5.6-sol": {true, true}, "claude deepseek/deepseek-v4-pro": {true, true},
		"codex anthropic/claude-opus-4-8": {true, true}, "pi anthropic/claude-opus-4-8": {true, true}, "custom opus": {true, true},
	} {
		sdk, model, _ := strings.Cut(runtime, " ")
		env := newBrain(t, Options{SDK: contract.SDK(sdk), Model: model}).Env()
		for i, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY"} {
			if strings.HasPrefix(proc.Getenv(env, name), "osb_sealed_") != want[i] {
				t.Errorf("%s: %v", runtime, env)
			}
		}
	}
}

func TestOnlyTheBrainIsAdmitted(t *testing.T) {
	for _, vouched := range []bool{false, true} {
		b := newBrain(t, Options{IsBrain: func(peer netip.AddrPort) bool { return vouched && peer.Addr().IsLoopback() }})
		b.configure(b.EnvAt(must(url.Parse(proc.Getenv(b.Env(), "HTTPS_PROXY"))).Host, b.CAFile()))
		if vouched {
			wantAll(t, b.post(messagesURL, withTools).body, simulator.ClosingText)
			continue
		}
		wantAll(t, b.failure(t.Context(), messagesURL, withTools), "Proxy Authentication Required")

		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		b.ServeTrusted(listener)
		b.configure(b.EnvAt(listener.Addr().String(), b.CAFile()))
		wantAll(t, b.post(messagesURL, withTools).body, simulator.ClosingText)
		if b.Connections() != 1 {
			t.Errorf("%d connections", b.Connections())
		}
	}
}

func TestOtherHostsAreRefusedWithOneWarning(t *testing.T) {
	b := newBrain(t, Options{AllowHosts: []string{"*.allowed.invalid", "port.invalid:8443"}})
	for _, host := range []string{"other.invalid", "other.invalid", "notallowed.invalid", "port.invalid"} {
		wantAll(t, b.failure(t.Context(), "https://"+host, ""), "Forbidden")
	}
	if got := b.post("http://other.invalid", ""); got.status != http.StatusForbidden {
		t.Errorf("plain HTTP: %+v", got)
	}
	wantAll(t, b.warned(), "gateway.allow_hosts")
	if strings.Count(b.warned(), "other.invalid") != 1 {
		t.Error(b.warned())
	}
}

func TestAllowedHostsAreReachedUntouched(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization")+r.Header.Get("Proxy-Authorization"))
	})
	plain, secure := httptest.NewServer(echo), httptest.NewTLSServer(echo)
	defer plain.Close()
	defer secure.Close()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"roots.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))})
	b := newBrain(t, Options{AllowHosts: []string{"127.0.0.1"}, Environ: []string{"SSL_CERT_FILE=" + filepath.Join(dir, "roots.pem")}})
	for _, target := range []string{plain.URL, secure.URL} {
		if got := b.post(target, ""); got.body != "Bearer "+b.Placeholder() {
			t.Errorf("%s: %+v", target, got)
		}
	}
}

// Another gateway plays the caller's proxy, with a credential of its own.
func TestAllowedHostsAreReachedThroughTheCallersProxy(t *testing.T) {
	outer := newBrain(t, Options{})
	b := newBrain(t, Options{AllowHosts: []string{"*.allowed.invalid"}, Environ: outer.Env()})
	wantAll(t, b.failure(t.Context(), "https://a.allowed.invalid", ""), "Bad Gateway")
	wantAll(t, outer.warned(), "a.allowed.invalid")
}

func TestABrainThatDoesNotTrustTheCAIsToldSo(t *testing.T) {
	warned := make(chan string, 1)
	b := &brain{t: t, Gateway: must(Start(Options{Dir: t.TempDir(), Warn: func(message string) { warned <- message }}))}
	defer b.Close()
	b.configure(b.Env())
	b.transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	wantAll(t, b.failure(t.Context(), messagesURL, withTools), "certificate")
	wantAll(t, <-warned, "SSL_CERT_FILE")
}

func TestAWebSocketIsTurnedAwayAsCodexExpects(t *testing.T) {
	b := newBrain(t, Options{})
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, responsesURL, nil))
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	response, err := b.transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusUpgradeRequired {
		t.Error(response.Status)
	}
}
