package gateway

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/proc"
)

const noProxy = "localhost,127.0.0.1,::1"

// Env returns the variables that lead a brain to the gateway, as production sets them.
func (g *Gateway) Env() []string { return g.env(g.proxy.URL(), g.caFile) }

// EnvAt is Env for a brain in its own namespaces, which reaches a listener of
// ServeTrusted at proxyAddr (host:port) and sees the CA at caFile.
func (g *Gateway) EnvAt(proxyAddr, caFile string) []string { return g.env("http://"+proxyAddr, caFile) }

func (g *Gateway) env(proxyURL, caFile string) []string {
	env := []string{
		"HTTP_PROXY=" + proxyURL, "http_proxy=" + proxyURL,
		"HTTPS_PROXY=" + proxyURL, "https_proxy=" + proxyURL,
		"NO_PROXY=" + noProxy, "no_proxy=" + noProxy,
		"NODE_EXTRA_CA_CERTS=" + caFile, "SSL_CERT_FILE=" + caFile, "REQUESTS_CA_BUNDLE=" + caFile,
	}
	if g.options.SDK != contract.SDKCodex {
		env = append(env, "ANTHROPIC_API_KEY="+g.placeholder)
	}
	if g.options.SDK != contract.SDKClaude {
		env = append(env, "OPENAI_API_KEY="+g.placeholder)
	}
	return env
}

func (g *Gateway) writeCAFile() (string, error) {
	certificates := g.proxy.CA()
	if len(g.options.AllowHosts) > 0 {
		certificates = slices.Concat(certificates, g.systemRoots())
	}
	file, err := os.CreateTemp(g.options.Dir, "ca-*.pem")
	if err == nil {
		_, err = file.Write(certificates)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return "", fmt.Errorf("write the gateway's CA: %w", err)
	}
	return file.Name(), nil
}

// systemRoots returns the CAs that this machine trusts. SSL_CERT_FILE replaces
// a client's own, and without these it could not verify an allowed host.
func (g *Gateway) systemRoots() []byte {
	if path := proc.Getenv(g.options.Environ, "SSL_CERT_FILE"); path != "" {
		roots, err := os.ReadFile(path)
		if err == nil {
			return roots
		}
		g.warnings.Say(fmt.Sprintf("cannot read SSL_CERT_FILE, so the brain does not trust its certificates: %v", err))
	}
	for _, path := range []string{
		"/etc/ssl/certs/ca-certificates.crt", // Debian, Alpine, Arch
		"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
		"/etc/ssl/ca-bundle.pem",             // openSUSE
		"/etc/ssl/cert.pem",                  // macOS
	} {
		if roots, err := os.ReadFile(path); err == nil {
			return roots
		}
	}
	g.warnings.Say("found no CA certificates on this machine, so the brain may not trust gateway.allow_hosts; name a file of them in SSL_CERT_FILE")
	return nil
}
