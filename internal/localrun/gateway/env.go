package gateway

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/proxy"
	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/textfile"
)

// Env returns the variables that lead a brain to the gateway, as production sets them.
func (g *Gateway) Env() []string { return g.env(g.proxy.URL(), g.caFile) }

// EnvAt is Env for a brain in its own namespaces, which reaches a listener of
// ServeTrusted at proxyAddr (host:port) and sees the CA at caFile.
func (g *Gateway) EnvAt(proxyAddr, caFile string) []string { return g.env("http://"+proxyAddr, caFile) }

func (g *Gateway) env(proxyURL, caFile string) []string {
	env := []string{
		"HTTP_PROXY=" + proxyURL, "http_proxy=" + proxyURL,
		"HTTPS_PROXY=" + proxyURL, "https_proxy=" + proxyURL,
		"NO_PROXY=" + proxy.NoProxy, "no_proxy=" + proxy.NoProxy,
		"NODE_EXTRA_CA_CERTS=" + caFile, "SSL_CERT_FILE=" + caFile, "REQUESTS_CA_BUNDLE=" + caFile,
	}
	for _, name := range g.keyVariables() {
		env = append(env, name+"="+g.placeholder)
	}
	return env
}

// keyVariables has that of the SDK's provider, and that of the model's. Any other provider may be asked in either API.
func (g *Gateway) keyVariables() []string {
	switch sdk, vendor := g.options.SDK, route.Vendor(g.options.Model); {
	case g.options.Managed:
		return []string{g.Profile().AuthEnv}
	case sdk == contract.SDKClaude && (vendor == route.Anthropic || vendor == ""):
		return []string{"ANTHROPIC_API_KEY"}
	case sdk == contract.SDKCodex && vendor != route.Anthropic:
		return []string{"OPENAI_API_KEY"}
	}
	return []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY"}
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

const maxRootsBytes = 16 << 20

// systemRoots returns the CAs that this machine trusts. SSL_CERT_FILE replaces
// a client's own, and without these it could not verify an allowed host.
func (g *Gateway) systemRoots() []byte {
	if path := proc.Getenv(g.options.Environ, "SSL_CERT_FILE"); path != "" {
		roots, err := textfile.ReadLoose(path, maxRootsBytes)
		if err == nil {
			return []byte(roots)
		}
		g.warnings.Say(fmt.Sprintf("cannot read SSL_CERT_FILE, so the brain does not trust its certificates: %v", err))
	}
	for _, path := range []string{
		"/etc/ssl/certs/ca-certificates.crt", // Debian, Alpine, Arch
		"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
		"/etc/ssl/ca-bundle.pem",             // openSUSE
		"/etc/ssl/cert.pem",                  // macOS
	} {
		if roots, err := textfile.ReadLoose(path, maxRootsBytes); err == nil {
			return []byte(roots)
		}
	}
	g.warnings.Say("found no CA certificates on this machine, so the brain may not trust gateway.allow_hosts; name a file of them in SSL_CERT_FILE")
	return nil
}
