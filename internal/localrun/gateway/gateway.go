// Package gateway is a brain's way to its model. Like production's egress
// proxy it is named by HTTPS_PROXY and trusted through a CA, so a brain needs
// no change. Behind it is a script, or a live provider.
package gateway

import (
	"crypto/rand"
	"encoding/hex"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/proxy"
	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/once"
)

// The hosts that the gateway answers for.
const (
	anthropicHost = "api.anthropic.com"
	openAIHost    = "api.openai.com"
)

// Options configures a Gateway.
type Options struct {
	// Dir is an existing private folder, for the CA file.
	Dir string
	// Session is the same for all of a session's gateways. OpenRouter gets a hash of it.
	Session string
	// SDK and Model pick the variables that hold the placeholder key.
	SDK   contract.SDK
	Model string
	// Managed makes OpenRouter's host the only one at which that key works.
	Managed bool
	// ToolsAddress is the tools' host and port, to which the proxy leads no request.
	ToolsAddress string
	// AllowHosts are tunnelled to, untouched.
	AllowHosts []string
	// Environ is the caller's, for their own proxy settings on the way out.
	Environ []string
	// Live is nil for the scripted model.
	Live *Live
	// Manner is the scripted model's.
	Manner simulator.Manner
	// IsBrain, if set, admits a client that does not send the credential in
	// the proxy's URL. That credential keeps out web pages and hands.
	IsBrain func(peer netip.AddrPort) bool
	// Observe, if set, is called as each model request arrives, and says who is to follow it.
	Observe func() Observer
	// Warn, if set, is called once for each thing that the author should fix.
	Warn func(string)
}

// Gateway serves one brain at a time.
type Gateway struct {
	options     Options
	proxy       *proxy.Proxy
	outbound    *proxy.Outbound
	caFile      string
	placeholder string
	model       *simulator.Model
	warnings    *once.Messages
	asked       atomic.Bool
}

// Start listens on a free port of 127.0.0.1. Until SetResponder is called, the
// scripted model answers with its closing text.
func Start(options Options) (*Gateway, error) {
	g := &Gateway{
		options:     options,
		outbound:    proxy.NewOutbound(options.Environ),
		placeholder: newPlaceholder(),
		model:       simulator.New(options.Manner),
		warnings:    once.New(options.Warn),
	}
	hosts := []string{anthropicHost, openAIHost}
	if options.Managed {
		hosts = append(hosts, contract.ManagedHost)
	}
	var err error
	g.proxy, err = proxy.Start(proxy.Options{
		Hosts:    hosts,
		Tools:    options.ToolsAddress,
		Handler:  http.HandlerFunc(g.serveProvider),
		Allow:    options.AllowHosts,
		Outbound: g.outbound,
		Vouch:    options.IsBrain,
		Warn:     g.warnings.Say,
	})
	if err != nil {
		return nil, err
	}
	if g.caFile, err = g.writeCAFile(); err != nil {
		g.proxy.Close()
		return nil, err
	}
	return g, nil
}

func newPlaceholder() string {
	random := make([]byte, 16)
	rand.Read(random)
	return "osb_sealed_" + hex.EncodeToString(random)
}

// ServeTrusted also serves l, with no credential, until l or g is closed. It is
// for a listener that only the brain can reach, and does not block.
func (g *Gateway) ServeTrusted(l net.Listener) { g.proxy.ServeTrusted(l) }

// ServeTunnel leads each connection of l to an allowed address, until l or g is closed. It does not block.
func (g *Gateway) ServeTunnel(l net.Listener, address string) { g.proxy.ServeTunnel(l, address) }

// Profile is the endpoint_profile for a turn, or nil.
func (g *Gateway) Profile() *contract.EndpointProfile {
	if !g.options.Managed {
		return nil
	}
	return route.ManagedProfile(g.options.SDK, g.options.Model)
}

// CAFile is the path of the certificates that the brain must trust.
func (g *Gateway) CAFile() string { return g.caFile }

// Placeholder is what the brain holds in place of a key.
func (g *Gateway) Placeholder() string { return g.placeholder }

// Connections counts the brain's proxy requests, refused ones too. A tunnel
// counts once, however many model requests it carries.
func (g *Gateway) Connections() int { return g.proxy.Arrivals() }

// Asked reports whether any of them was for the model.
func (g *Gateway) Asked() bool { return g.asked.Load() }

// SetResponder says who plays the model from now on. A live model ignores it.
func (g *Gateway) SetResponder(respond simulator.Responder) { g.SetScript(respond, g.options.Manner) }

// SetScript is SetResponder, in another manner than that of the options.
func (g *Gateway) SetScript(respond simulator.Responder, manner simulator.Manner) {
	g.model.Begin(respond, manner)
}

// Close ends every request. Once it has returned, no Observer hears more.
func (g *Gateway) Close() error {
	g.proxy.Close()
	g.outbound.CloseIdleConnections()
	return os.RemoveAll(g.caFile)
}
