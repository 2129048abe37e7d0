package registrytest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const sourceKey = "org.opencontainers.image.source"

// Packages stands in for GitHub's container registry.
type Packages struct {
	*Registry
	// sources maps a repository to the source that it is linked to.
	sources sync.Map
}

// GHCR has no referrers API. Its token service answers 403 DENIED to a wrong
// password, and to a stranger who asks for a package that does not exist
// (as reported to bytecodealliance/wasm-pkg-tools). It links a package to the source
// that an image names (as its documentation says).
func GHCR(t testing.TB, behind *Registry) *Packages {
	p := &Packages{}
	p.Registry = (&front{serve: p.serve, refuseToken: func(w http.ResponseWriter, r *http.Request, registry http.Handler) bool {
		known, denied := identify(r)
		for _, scope := range askedScopes(r) {
			denied = denied || !known && read(r, registry, scope.Name+"/tags/list").Code != http.StatusOK
		}
		if denied {
			Refuse(w, http.StatusForbidden, "DENIED", "requested access to the resource is denied")
		}
		return denied
	}}).start(t, behind)
	return p
}

func (p *Packages) serve(w http.ResponseWriter, c call, registry http.Handler) {
	if c.kind == "referrers" {
		Refuse(w, http.StatusNotFound, "MANIFEST_UNKNOWN", "manifest unknown")
		return
	}
	if c.is(http.MethodPut, "manifests") {
		m, config := c.manifest(), v1.ConfigFile{}
		if m.Config.MediaType.IsConfig() {
			_ = json.NewDecoder(read(c.Request, registry, c.repository+"/blobs/"+m.Config.Digest.String()).Body).Decode(&config) // then it has no labels
		}
		if source := cmp.Or(m.Annotations[sourceKey], config.Config.Labels[sourceKey]); source != "" {
			p.sources.LoadOrStore(c.repository, source)
		}
	}
	registry.ServeHTTP(w, c.Request)
}

// Source returns the first org.opencontainers.image.source that a manifest in a
// repository, such as "acme/demo", had as an annotation or as its config's label.
func (p *Packages) Source(repository string) string {
	stored, _ := p.sources.Load(repository)
	source, _ := stored.(string)
	return source
}
