// Package registrytest runs registries on loopback for tests: the real CNCF
// distribution, with the kinds of authentication and TLS that people give it,
// a proxy that makes a registry misbehave, and stand-ins for hosted registries.
package registrytest

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	memory "github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/sys/unix"

	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/testkit"
)

// The one account of a registry that asks for one.
const (
	User     = "tester"
	Password = "correct-horse"
	// RefreshToken stands for the account at the token service.
	RefreshToken = "battery-staple"
	// passwordHash is from `htpasswd -nbB -C 4`. The registry checks it on every request, so its cost is the lowest.
	passwordHash = "$2y$04$2OGf0s6lOSKYM6cwpjCu0OCIgTZjSbioLLO5iiR2SeAIpSCUyKKcS"
)

// Auth is how a registry knows its users.
type Auth string

const (
	// Open lets anyone do anything.
	Open Auth = ""
	// Basic wants the password with every request.
	Basic Auth = "basic"
	// Token has a token service, which lets anyone read under public/.
	Token Auth = "token"
)

// Options describe a registry.
type Options struct {
	Auth Auth
	// TLS gives it a certificate from a CA of its own.
	TLS bool
	// ClientCertificate has the proxy want one from that CA, which Trust installs.
	ClientCertificate bool
}

// Registry is a registry that runs until its test ends.
type Registry struct {
	// Proxy is a second way in, at Proxy.Host.
	*Proxy
	// Direct is the address of the registry itself. With Token it is the
	// proxy's, since the token service has to share the registry's address.
	Direct string
	// CA is the path of the CA's certificate, for SSL_CERT_FILE. It is empty without TLS.
	CA string

	clientFiles map[string]string
}

// Start runs docker-registry, which has neither a referrers API nor paged
// lists. Without that program, the test is skipped.
func Start(t testing.TB, options Options) *Registry {
	t.Helper()
	program := testkit.Need(t, "docker-registry")
	dir, identity := t.TempDir(), newIdentity(t)
	testkit.WriteFiles(t, dir, map[string]string{
		"ca.crt": identity.caPEM, "server.crt": identity.certificatePEM, "server.key": identity.keyPEM,
		"htpasswd": User + ":" + passwordHash + "\n",
	})
	r, scheme, routes := &Registry{}, "http", http.NewServeMux()
	listener := map[string]any{"addr": "127.0.0.1:0"}
	var serverTLS *tls.Config
	if options.TLS {
		r.CA, scheme = filepath.Join(dir, "ca.crt"), "https"
		serverTLS = &tls.Config{Certificates: []tls.Certificate{identity.certificate}}
		listener["tls"] = map[string]string{"certificate": "server.crt", "key": "server.key"}
	}
	if options.ClientCertificate {
		serverTLS.ClientAuth, serverTLS.ClientCAs = tls.RequireAndVerifyClientCert, identity.roots
		r.clientFiles = map[string]string{"client.cert": identity.certificatePEM, "client.key": identity.keyPEM}
	}
	r.Proxy = newProxy(t, routes, serverTLS)
	config := map[string]any{
		"version": "0.1",
		"log":     map[string]any{"level": "info", "accesslog": map[string]bool{"disabled": true}},
		"storage": map[string]any{"filesystem": map[string]string{"rootdirectory": filepath.Join(dir, "data")}, "delete": map[string]bool{"enabled": true}},
		"http":    listener,
	}
	switch options.Auth {
	case Basic:
		config["auth"] = map[string]any{"htpasswd": map[string]string{"realm": service, "path": "htpasswd"}}
	case Token:
		routes.HandleFunc("/token", identity.grantToken)
		config["auth"] = map[string]any{"token": map[string]string{
			"realm": scheme + "://" + r.Host + "/token", "service": service, "issuer": service, "rootcertbundle": "ca.crt",
		}}
	}
	r.Direct = serve(t, program, dir, config)
	routes.Handle("/", forwardTo(t, &url.URL{Scheme: scheme, Host: r.Direct}, identity.roots))
	if options.Auth == Token {
		r.Direct = r.Host
	}
	return r
}

// InMemory runs go-containerregistry's registry, which needs no program and
// can have a referrers API. It is open, and speaks plain HTTP.
func InMemory(t testing.TB, referrersAPI bool) *Registry {
	proxy := newProxy(t, memory.New(memory.Logger(silent()), memory.WithReferrersSupport(referrersAPI)), nil)
	return &Registry{Proxy: proxy, Direct: proxy.Host}
}

// Unreachable returns an address where nothing listens, and nothing will while the test runs.
func Unreachable(t testing.TB) string {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	check(t, err)
	unix.CloseOnExec(socket)
	t.Cleanup(func() { _ = unix.Close(socket) })
	check(t, unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := unix.Getsockname(socket)
	check(t, err)
	return fmt.Sprintf("127.0.0.1:%d", bound.(*unix.SockaddrInet4).Port)
}

// Trust installs the registry's CA in a Docker config folder.
func (r *Registry) Trust(t testing.TB, dockerDir string) {
	t.Helper()
	if r.CA == "" {
		return
	}
	ca, err := os.ReadFile(r.CA)
	check(t, err)
	testkit.WriteFiles(t, filepath.Join(dockerDir, "certs.d"), map[string]string{r.Host + "/ca.crt": string(ca), r.Direct + "/ca.crt": string(ca)})
	testkit.WriteFiles(t, filepath.Join(dockerDir, "certs.d", r.Host), r.clientFiles)
}

// LogIn writes a Docker config that holds the account, and trusts the CA.
func (r *Registry) LogIn(t testing.TB, dockerDir string) {
	t.Helper()
	r.Trust(t, dockerDir)
	entry := map[string]string{"auth": base64.StdEncoding.EncodeToString([]byte(User + ":" + Password))}
	config, err := json.Marshal(map[string]any{"auths": map[string]any{r.Host: entry, r.Direct: entry}})
	check(t, err)
	testkit.WriteFiles(t, dockerDir, map[string]string{"config.json": string(config)})
}

var listening = regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)

// serve returns the address that the registry chose.
func serve(t testing.TB, program, dir string, config map[string]any) string {
	t.Helper()
	text, err := json.Marshal(config) // JSON is YAML
	check(t, err)
	testkit.WriteFiles(t, dir, map[string]string{"config.yml": string(text)})
	output, theirs, err := os.Pipe()
	check(t, err)
	server, err := proc.Start(proc.Spec{Argv: []string{program, "serve", "config.yml"}, Dir: dir, Stdout: theirs, Stderr: theirs})
	theirs.Close()
	check(t, err)
	t.Cleanup(func() {
		server.Kill()
		output.Close()
	})
	var said proc.Tail
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, output) // it ends with the registry
			return match[1]
		}
		fmt.Fprintln(&said, lines.Text())
	}
	t.Fatalf("docker-registry did not start:%s", said.Quote(10))
	return ""
}

// forwardTo keeps the Host header, from which the registry makes the addresses of uploads.
func forwardTo(t testing.TB, target *url.URL, roots *x509.CertPool) http.Handler {
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{Transport: transport, ErrorLog: silent(), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
	}}
}

func silent() *log.Logger { return log.New(io.Discard, "", 0) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("setting up a registry: %v", err)
	}
}
