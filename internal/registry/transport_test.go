package registry

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
	rt "github.com/oc-runtime/oc/internal/testkit/registrytest"
)

type unreached struct{ t *testing.T }

func (u unreached) RoundTrip(r *http.Request) (*http.Response, error) {
	u.t.Errorf("%s was sent", r.URL)
	return nil, http.ErrNotSupported
}

func TestNoPasswordOverPlainHTTP(t *testing.T) {
	out := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://registry.invalid/v2/", nil))
	out.SetBasicAuth(rt.User, rt.Password)
	_, err := guard{unreached{t}}.RoundTrip(out) //nolint:bodyclose // there is no answer
	wantProblem(t, err, problem.Local, "sends no credentials")
}

func TestUnusableCertificatesAreNamed(t *testing.T) {
	host := rt.Unreachable(t)
	for file, want := range map[string]string{"ca.crt": "holds no certificate", "client.cert": "cannot use the client certificate"} {
		c := newTestClient(t)
		testkit.WriteFiles(t, filepath.Join(c.dockerDir(), "certs.d", host), map[string]string{file: "text"})
		wantProblem(t, must(c.Open(host+"/demo", "")).CheckAccess(t.Context()), problem.Local, want)
	}
}

func TestClientCertificate(t *testing.T) {
	server := rt.Start(t, rt.Options{TLS: true, ClientCertificate: true})
	c := newTestClient(t, "SSL_CERT_FILE="+server.CA)
	if _, _, err := must(c.Open(server.Host+"/demo", "")).Version(t.Context(), "1.0.0"); err == nil {
		t.Error("no certificate was needed")
	}
	server.Trust(t, c.dockerDir())
	if err := must(c.Open(server.Host+"/demo", "")).CheckAccess(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAProxysRefusalNamesTheProxy(t *testing.T) {
	proxy := rt.InMemory(t, false)
	proxy.Inject(rt.Answer(http.StatusProxyAuthRequired, ""))
	c := newTestClient(t, "https_proxy=http://me:hunter2@"+proxy.Host)
	err := must(c.Open("registry.invalid/demo", "")).CheckAccess(t.Context())
	wantProblem(t, err, problem.Local, "the proxy "+proxy.Host+" answers 407")
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the proxy's password is in: %v", err)
	}
}

func TestAWebServerIsNotARegistry(t *testing.T) {
	server := rt.InMemory(t, false)
	server.Inject(rt.Answer(http.StatusNotFound, ""))
	_, _, err := openFresh(t, server.Host+"/demo").Version(t.Context(), "1.0.0")
	wantProblem(t, err, problem.Refused, "not an OCI registry")
}
