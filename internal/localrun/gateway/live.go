package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/relay"
	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/redact"
)

// LiveOptions chooses a provider.
type LiveOptions = route.Options

// Providers lists the names that LiveOptions.Provider takes.
func Providers() []string { return route.Names() }

// Live is a route to a real provider, and holds its key.
type Live struct{ route *route.Route }

// NewLive fails for a missing key, or a provider that the brain cannot reach.
func NewLive(options LiveOptions) (*Live, error) {
	chosen, err := route.New(options)
	if err != nil {
		return nil, err
	}
	return &Live{route: chosen}, nil
}

// String names the provider and its host.
func (l *Live) String() string { return fmt.Sprintf("%s at %s", l.route.Provider(), l.route.Host()) }

// Secret masks the key. The gateway applies it to all that the provider sends.
// The scripted model, which is a nil Live, has none.
func (l *Live) Secret() redact.Secret {
	if l == nil {
		return redact.Secret{}
	}
	return l.route.Secret()
}

// forward asks the provider in the brain's place. The brain's context carries a cancel there.
func (g *Gateway) forward(w http.ResponseWriter, r *http.Request, x *exchange) {
	live := g.options.Live
	d := &delivery{w: w, brain: r.Context(), exchange: x, live: live, warn: g.warnings.Say}
	if !rules.HoldsKey(r.Header, g.placeholder) {
		d.refuse(http.StatusUnauthorized, lacksKey(x.Request.API))
		return
	}
	request, api, err := g.outgoing(r, x.Request)
	if err != nil {
		d.refuse(http.StatusBadRequest, strings.TrimSuffix(err.Error()+"; "+problem.HintOf(err), "; "))
		return
	}
	response, err := g.outbound.RoundTrip(request)
	if err != nil {
		d.refuse(http.StatusBadGateway, fmt.Sprintf("cannot reach %s: %v", live, err))
		return
	}
	defer response.Body.Close()
	d.reply.API, d.reply.Relayed = api, api != x.Request.API
	d.deliver(response)
}

// outgoing makes the provider's request, and says which API that is in.
func (g *Gateway) outgoing(r *http.Request, request Request) (*http.Request, API, error) {
	chosen := g.options.Live.route
	api, err := chosen.Upstream(request)
	if err != nil {
		return nil, api, err
	}
	out := route.Outgoing{API: api, Model: request.Model, Main: request.Main, Session: g.options.Session, Warn: g.warnings.Say}
	if api == request.API {
		out.Body, out.Header, out.Query = request.Body, r.Header, r.URL.RawQuery
	} else if out.Body, err = g.translate(request); err != nil {
		return nil, api, err
	}
	outgoing, err := chosen.Request(r.Context(), out)
	return outgoing, api, err
}

func (g *Gateway) translate(request wire.Request) ([]byte, error) {
	body, leftOut, err := relay.Translate(request)
	if slices.Contains(leftOut, "tool_search") {
		return nil, fmt.Errorf("for the model %s, the brain hides its tools behind OpenAI's tool search; set agent.model to one of the provider's own", request.Model)
	}
	for _, tool := range leftOut {
		g.warnings.Say("the brain offers the tool " + tool + ", which only OpenAI runs; the model does not see it")
	}
	return body, err
}
