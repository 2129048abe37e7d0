package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

const (
	// connectTimeout bounds a registry's first answer, so that a wrong address fails soon.
	connectTimeout = 10 * time.Second
	// stallTimeout is how long a connection may carry nothing. A registry can take a while to commit a large blob.
	stallTimeout = 2 * time.Minute
)

// newTransport speaks HTTP/1.1, so that parallel uploads get a connection each.
func (c *Client) newTransport(host string) (http.RoundTripper, error) {
	tlsConfig, err := c.tlsConfig(host)
	if err != nil {
		return nil, err
	}
	either := func(name string) string { return cmp.Or(c.getenv(name), c.getenv(strings.ToLower(name))) }
	proxy := (&httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}).ProxyFunc()
	return guard{&http.Transport{
		Proxy:                  func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		OnProxyConnectResponse: explainProxy,
		DialContext:            dial,
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    connectTimeout,
		MaxIdleConnsPerHost:    parallelism,
		IdleConnTimeout:        30 * time.Second,
		DisableCompression:     true,
	}}, nil
}

// explainProxy keeps a proxy's refusal from being taken for the registry's.
func explainProxy(_ context.Context, proxy *url.URL, connect *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	kind := problem.Local
	if isBusy(response.StatusCode) {
		kind = problem.Transient
	}
	return problem.New(kind, "the proxy %s answers %d %s for %s", proxy.Host, response.StatusCode, http.StatusText(response.StatusCode), connect.Host).
		Hint("check the registry's name and HTTPS_PROXY, or add the registry to NO_PROXY")
}

// guard sees every request, those for tokens and those after a redirect too.
type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(r *http.Request) (*http.Response, error) {
	// The only form that is ever posted holds a refresh token.
	secret := r.Header.Get("Authorization") != "" || r.Header.Get("Content-Type") == "application/x-www-form-urlencoded"
	if secret && r.URL.Scheme != "https" && !isLoopback(r.URL.Hostname()) {
		return nil, problem.New(problem.Local, "%s speaks plain HTTP, and oc sends no credentials over that", r.URL.Host).
			Hint("give the registry a TLS certificate, or reach it through a tunnel on 127.0.0.1")
	}
	r = r.Clone(r.Context())
	r.Header.Set("User-Agent", "oc")
	if r.GetBody != nil && r.ContentLength > 0 {
		// After renewing a token, go-containerregistry repeats a request whose body is spent. So does session.
		var err error
		if r.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	response, err := g.next.RoundTrip(r)
	if err == nil && isBusy(response.StatusCode) {
		defer response.Body.Close()
		return nil, newBusyError(response)
	}
	return response, err
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

// watchedConn fails once nothing has moved in either direction for stallTimeout.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // if it is closed, Read says so
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // if it is closed, Write says so
	return c.Conn.Write(p)
}

// certificateFolders are where Docker Desktop, rootless Docker and Docker Engine look.
func (c *Client) certificateFolders(host string) []string {
	var folders []string
	if dir := c.dockerDir(); dir != "" {
		folders = append(folders, filepath.Join(dir, "certs.d", host))
	}
	if home := c.getenv("HOME"); home != "" {
		folders = append(folders, filepath.Join(home, ".config", "docker", "certs.d", host))
	}
	return append(folders, filepath.Join("/etc/docker/certs.d", host))
}

// tlsConfig follows Docker: NAME.crt is an authority, and NAME.cert with NAME.key identifies the client.
func (c *Client) tlsConfig(host string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	var authorities []string
	if path := c.getenv("SSL_CERT_FILE"); path != "" {
		authorities = append(authorities, path)
	}
	for _, folder := range c.certificateFolders(host) {
		entries, _ := os.ReadDir(folder) // most of these do not exist, or are root's
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			switch filepath.Ext(path) {
			case ".crt":
				authorities = append(authorities, path)
			case ".cert":
				key := strings.TrimSuffix(path, ".cert") + ".key"
				pair, err := readKeyPair(path, key)
				if err != nil {
					return nil, problem.New(problem.Local, "cannot use the client certificate %s: %w", path, err).
						Hint("put its key in %s; if it is a CA's certificate, end its name in .crt", key)
				}
				config.Certificates = append(config.Certificates, pair)
			}
		}
	}
	var err error
	if len(authorities) > 0 {
		config.RootCAs, err = trust(authorities)
	}
	return config, err
}

func readKeyPair(certificatePath, keyPath string) (tls.Certificate, error) {
	certificate, err := textfile.ReadLoose(certificatePath, maxSettingsBytes)
	key, keyErr := textfile.ReadLoose(keyPath, maxSettingsBytes)
	if err := cmp.Or(err, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair([]byte(certificate), []byte(key))
}

// trust adds to the system's authorities, since a registry may redirect to public storage.
func trust(paths []string) (*x509.CertPool, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		pem, err := textfile.ReadLoose(path, maxSettingsBytes)
		if err != nil {
			return nil, problem.New(problem.Local, "cannot read a CA certificate: %w", err).
				Hint("check SSL_CERT_FILE and the file's permissions, and that it is in PEM form, saved as UTF-8")
		}
		if !pool.AppendCertsFromPEM([]byte(pem)) {
			return nil, problem.New(problem.Local, "%s holds no certificate", path).Hint("save the CA's certificate there in PEM form")
		}
	}
	return pool, nil
}
