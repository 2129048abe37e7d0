package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// MaxRequestBytes caps a model request. Anthropic has the same limit.
const MaxRequestBytes = 32 << 20

// serveProvider answers what the brain believes it sends to a provider.
func (g *Gateway) serveProvider(w http.ResponseWriter, r *http.Request) {
	api, isModel := apiOf(r)
	switch {
	case r.Header.Get("Upgrade") != "":
		// On this status alone, Codex falls back from a WebSocket at once.
		wire.WriteError(w, api, http.StatusUpgradeRequired, "the gateway speaks HTTP only")
	case !isModel || r.Method != http.MethodPost:
		wire.WriteError(w, api, http.StatusNotFound, fmt.Sprintf("the gateway does not serve %s %s", r.Method, r.URL.Path))
	default:
		g.serveModel(w, r, api)
	}
}

// apiOf returns the API in which to answer r, and whether r is for a model at all.
func apiOf(r *http.Request) (API, bool) {
	if strings.HasPrefix(strings.ToLower(r.Host), anthropicHost) {
		return APIMessages, r.URL.Path == "/v1/messages"
	}
	if r.URL.Path == "/v1/chat/completions" {
		return APIChat, true
	}
	return APIResponses, r.URL.Path == "/v1/responses"
}

func (g *Gateway) serveModel(w http.ResponseWriter, r *http.Request, api API) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), MaxRequestBytes)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, MaxRequestBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		g.reject(w, api, http.StatusRequestEntityTooLarge, fmt.Sprintf("it is larger than %d MiB", MaxRequestBytes>>20))
		return
	} else if err != nil {
		panic(http.ErrAbortHandler)
	}
	request, err := wire.Parse(api, body.Bytes())
	if err != nil {
		g.reject(w, api, http.StatusBadRequest, err.Error())
		return
	}
	if g.options.Live != nil && request.Threaded && !g.options.Live.route.HasThreads() {
		// Another provider might ignore the field and lose the history. On this error, pi does without.
		wire.WriteError(w, api, http.StatusBadRequest, "thread: this provider has no message threads")
		return
	}
	script := g.model.Script()
	request.Main = script.IsMain(request)
	x := g.options.Observer.begin(request)
	defer x.end()
	if g.options.Live != nil {
		g.forward(w, r, x)
		return
	}
	if !g.holdsPlaceholder(r) {
		g.warnings.Say(lacksKey(api))
	}
	play(r.Context(), w, x, script)
}

func (g *Gateway) reject(w http.ResponseWriter, api API, status int, reason string) {
	message := "the brain's model request was refused: " + reason
	g.warnings.Say(message)
	wire.WriteError(w, api, status, message)
}

func (g *Gateway) holdsPlaceholder(r *http.Request) bool {
	return r.Header.Get("X-Api-Key") == g.placeholder || strings.HasSuffix(r.Header.Get("Authorization"), " "+g.placeholder)
}

func lacksKey(api API) string {
	variable := "OPENAI_API_KEY"
	if api == APIMessages {
		variable = "ANTHROPIC_API_KEY"
	}
	return "the brain's model request lacks its key, which is a 401 in production; send the value of " + variable
}
