package registrytest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

var routePattern = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|referrers|tags)/(.*)$`)

// call is a request to a front that its token allows.
type call struct {
	*http.Request
	// The path is /v2/repository/kind/target.
	repository, kind, target string
	anonymous                bool
}

func (c call) is(method, kind string) bool { return c.Method == method && c.kind == kind }

// manifest reads the body, and leaves it to be read again.
func (c call) manifest() (m v1.Manifest) {
	raw, _ := io.ReadAll(c.Body) // the registry refuses what is cut short
	c.Body = io.NopCloser(bytes.NewReader(raw))
	_ = json.Unmarshal(raw, &m) // or malformed
	return m
}

// front stands in for a hosted registry, before an open one that speaks plain
// HTTP. Like Token, it has the one account, and lets anyone read under public/.
type front struct {
	// serve answers a call, or passes it on.
	serve func(w http.ResponseWriter, c call, registry http.Handler)
	// refuseToken, if set, may answer a request for a token itself.
	refuseToken func(w http.ResponseWriter, r *http.Request, registry http.Handler) bool

	// grants maps each token to its grant.
	grants sync.Map
}

type grant struct {
	anonymous bool
	// rights are each "repository:action".
	rights []string
}

// start returns the front at Host. Direct remains the open registry, for Audit.
func (f *front) start(t testing.TB, behind *Registry) *Registry {
	registry, routes := forwardTo(t, &url.URL{Scheme: "http", Host: behind.Direct}, nil), http.NewServeMux()
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		if f.refuseToken == nil || !f.refuseToken(w, r, registry) {
			f.grantToken(w, r)
		}
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { f.admit(w, r, registry) })
	return &Registry{Proxy: newProxy(t, routes, nil), Direct: behind.Direct}
}

func (f *front) grantToken(w http.ResponseWriter, r *http.Request) {
	known, wrong := identify(r)
	if wrong {
		Refuse(w, http.StatusUnauthorized, "UNAUTHORIZED", "incorrect username or password")
		return
	}
	token, granted := rand.Text(), grant{anonymous: !known}
	for _, scope := range allowedScopes(r, known) {
		for _, action := range scope.Actions {
			granted.rights = append(granted.rights, scope.Name+":"+action)
		}
	}
	f.grants.Store(token, granted)
	_ = json.NewEncoder(w).Encode(map[string]string{"token": token})
}

func (f *front) admit(w http.ResponseWriter, r *http.Request, registry http.Handler) {
	stored, _ := f.grants.Load(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	granted, allowed := stored.(grant)
	c := call{Request: r, anonymous: granted.anonymous}
	challenge := fmt.Sprintf(`Bearer realm="http://%s/token",service=%q`, r.Host, service)
	if route := routePattern.FindStringSubmatch(r.URL.Path); route != nil {
		c.repository, c.kind, c.target = route[1], route[2], route[3]
		right := c.repository + ":push"
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			right = c.repository + ":pull"
		}
		allowed = slices.Contains(granted.rights, right)
		challenge += fmt.Sprintf(`,scope="repository:%s"`, right)
	}
	if !allowed {
		w.Header().Set("WWW-Authenticate", challenge)
		Refuse(w, http.StatusUnauthorized, "UNAUTHORIZED", "authentication required")
		return
	}
	f.serve(w, c, registry)
}

// read asks the registry behind a front for /v2/path, in the course of another request.
func read(during *http.Request, registry http.Handler, path string) *httptest.ResponseRecorder {
	get, answer := httptest.NewRequestWithContext(during.Context(), http.MethodGet, "/v2/"+path, nil), httptest.NewRecorder()
	get.Header["Accept"] = []string{string(types.OCIManifestSchema1), string(types.OCIImageIndex), string(types.DockerManifestSchema2), string(types.DockerManifestList)}
	registry.ServeHTTP(answer, get)
	return answer
}
