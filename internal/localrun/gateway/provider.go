package gateway

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// serveProvider answers what the brain believes it sends to a provider.
func (g *Gateway) serveProvider(w http.ResponseWriter, r *http.Request) {
	api, isModel := g.apiOf(r)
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
func (g *Gateway) apiOf(r *http.Request) (API, bool) {
	for _, api := range []API{APIMessages, APIResponses, APIChat} {
		// A managed session's rules explain an address that is nearly right.
		if g.options.Managed && strings.HasSuffix(r.URL.Path, api.Path()) {
			return api, true
		}
	}
	if strings.HasPrefix(strings.ToLower(r.Host), anthropicHost) {
		return APIMessages, r.URL.Path == "/v1/messages"
	}
	if r.URL.Path == "/v1/chat/completions" {
		return APIChat, true
	}
	return APIResponses, r.URL.Path == "/v1/responses"
}

func (g *Gateway) serveModel(w http.ResponseWriter, r *http.Request, api API) {
	g.asked.Store(true)
	// A request belongs to the attempt that it began in, however slowly its body comes.
	observer, script := g.observe(), g.model.Script()
	request, refusal := readRequest(r, api)
	if refusal != nil {
		observer.Refused(refusal)
		observer.turnAway(request, refusal.Status, refusal.Message)
		writeRefusal(w, api, refusal)
		return
	}
	if g.options.Live != nil && request.Threaded && !g.options.Live.route.HasThreads() {
		// Another provider might ignore the field and lose the history. On this error, pi does without.
		const noThreads = "thread: this provider has no message threads"
		observer.turnAway(request, http.StatusBadRequest, noThreads)
		wire.WriteError(w, api, http.StatusBadRequest, noThreads)
		return
	}
	request.Main = script.IsMain(request)
	x := observer.begin(r.Context(), request)
	defer x.end()
	if g.options.Managed {
		refusal = rules.CheckManaged(request, g.placeholder)
	} else if mismatch := WrongProvider(request); mismatch != "" && g.options.Live == nil {
		g.warnings.Say(mismatch + "; " + WrongProviderFix)
	}
	switch {
	case refusal != nil:
		observer.Refused(refusal)
		x.reject(w, refusal)
	case g.options.Live != nil:
		g.forward(w, r, x)
	default:
		g.play(r.Context(), w, x, script)
	}
}

// WrongProviderFix goes with what WrongProvider finds.
const WrongProviderFix = "give agent.model the prefix anthropic/, or have the brain speak OpenAI's API, which the Claude Agent SDK does not"

// WrongProvider describes a request to Anthropic for a model of OpenAI's. The scripted model
// answers it all the same, since a recording may have come from a provider that serves both.
func WrongProvider(r Request) string {
	if r.API != APIMessages || route.Vendor(r.Model) != route.OpenAI {
		return ""
	}
	return fmt.Sprintf("the brain asks %s for %.100s, which it does not serve", anthropicHost, r.Model)
}

func readRequest(r *http.Request, api API) (Request, *Refusal) {
	var body []byte
	var err error
	if r.ContentLength < 0 {
		body, err = io.ReadAll(io.LimitReader(r.Body, rules.MaxRequestBytes+1))
	} else if r.ContentLength <= rules.MaxRequestBytes {
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
	}
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if max(r.ContentLength, int64(len(body))) > rules.MaxRequestBytes {
		_, _ = io.CopyN(io.Discard, r.Body, 8*rules.MaxRequestBytes) // a client that cannot finish sending may never read the answer
		return Request{API: api}, rules.TooLarge(api)
	}
	request, err := wire.Parse(api, body)
	if err != nil {
		return request, rules.Unreadable(api, err)
	}
	request.Header, request.URL = r.Header, "https://"+strings.TrimSuffix(strings.ToLower(r.Host), ":443")+r.URL.Path
	return request, nil
}

func lacksKey(api API) string {
	variable := "OPENAI_API_KEY"
	if api == APIMessages {
		variable = "ANTHROPIC_API_KEY"
	}
	return "the brain's model request lacks its key, which is a 401 in production; send the value of " + variable
}
