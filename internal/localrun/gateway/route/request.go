package route

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/project"
)

// Outgoing is a request on its way to the provider.
type Outgoing struct {
	// API is one that Upstream returned, and Body is written in it.
	API   wire.API
	Body  []byte
	Model string
	// Main requests get the reasoning effort. Side requests often go to small models that have none.
	Main    bool
	Session string
	// Header and Query are the brain's, if they are to be passed on.
	Header http.Header
	Query  string
	// Warn hears where the request is not what the brain or the user asked for.
	Warn func(string)
}

// Request addresses out to the provider, and puts the key in it.
func (r *Route) Request(ctx context.Context, out Outgoing) (*http.Request, error) {
	endpoint := r.provider.endpoints[out.API]
	body, err := r.rewrite(out, endpoint)
	if err != nil {
		return nil, err
	}
	target := *r.base
	target.Path = joinOnce(target.Path, endpoint.path)
	target.RawQuery = strings.Trim(target.RawQuery+"&"+out.Query, "&")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if out.Header != nil {
		request.Header = out.Header.Clone()
	}
	for _, name := range []string{"Authorization", "X-Api-Key", "Accept-Encoding", "Connection", "Expect", "Proxy-Authorization", "Te"} {
		request.Header.Del(name)
	}
	request.Header.Set("Content-Type", "application/json")
	if endpoint.apiKeyHeader {
		request.Header.Set("X-Api-Key", r.key)
	} else if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	return request, nil
}

// joinOnce appends path to base, without repeating the segments that base ends
// in. Providers' docs give base URLs both with /v1 and without.
func joinOnce(base, path string) string {
	for end := len(path); end > 0; end = strings.LastIndex(path[:end], "/") {
		if strings.HasSuffix(base, path[:end]) {
			return base + path[end:]
		}
	}
	return base + path
}

// rewrite returns the body itself if the route has nothing to change.
func (r *Route) rewrite(out Outgoing, endpoint endpoint) ([]byte, error) {
	model := r.modelName(out.Model)
	setsEffort := out.Main && r.options.Effort != project.EffortAuto
	if model == out.Model && !setsEffort && !r.reachesDeepSeek(model) && r.Provider() != OpenRouter {
		return out.Body, nil
	}
	body := fields{}
	if err := wire.Decode(out.Body, &body); err != nil {
		return nil, err
	}
	body.set(model, "model")
	d := draft{fields: body, api: out.API, model: models.Named(model), warn: out.Warn}
	if setsEffort {
		endpoint.effort(d, d.legalEffort(r.options.Effort))
	}
	if r.reachesDeepSeek(model) {
		fitToDeepSeek(d, endpoint.effort)
	}
	if r.Provider() == OpenRouter && body["session_id"] == nil {
		hash := sha256.Sum256([]byte(out.Session))
		body.set(hex.EncodeToString(hash[:]), "session_id")
	}
	return wire.Encode(body), nil
}

// modelName gives the session's model the name that the provider knows, whether
// or not the brain removed its prefix. Any other model is the brain's own choice.
func (r *Route) modelName(asked string) string {
	model := r.options.Model
	if asked != model && !strings.HasSuffix(model, "/"+asked) {
		return asked
	}
	name, own := strings.CutPrefix(model, r.Provider()+"/")
	switch {
	case r.Provider() == OpenRouter && !strings.Contains(name, "/"):
		return model // one of OpenRouter's own, such as openrouter/auto
	case own, r.Provider() == OpenRouter:
		return name
	}
	return asked
}
