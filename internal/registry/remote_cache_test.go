package registry

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
	rt "github.com/oc-runtime/oc/internal/testkit/registrytest"
)

func TestASecondLookCostsNoPull(t *testing.T) {
	onEachRegistry(t, func(t *testing.T, server *rt.Registry) {
		hub, c := rt.DockerHub(t, server, 100), newTestClient(t)
		wantWholeCycle(t, newTestClient(t), server.Direct+"/public/demo")
		look := func() {
			must(must(c.Open(hub.Host+"/public/demo", "")).List(t.Context()))
			if d := must(c.Inspect(t.Context(), hub.Host+"/public/demo:stable", Gate{})); d.Report == nil || len(d.Unreadable) > 0 {
				t.Errorf("got %+v", d)
			}
		}
		look()
		hub.Inject(nil)
		look()
		if reads := hub.Requests("GET .*/(manifests|blobs)/"); len(reads) > 0 {
			t.Errorf("read %q", reads)
		}
		for _, path := range must(filepath.Glob(filepath.Join(cache.Dir(c.home), "*", "documents", "*"))) {
			must(0, os.WriteFile(path, []byte("{}"), 0o600))
		}
		hub.Pulls()
		if look(); hub.Pulls() == 0 {
			t.Error("a damaged cache was believed")
		}
	})
}

func TestWhatTheRegistryLostIsNotTakenFromTheCache(t *testing.T) {
	server, c := rt.InMemory(t, false), newTestClient(t)
	open := func() *Repository { return must(c.Open(server.Host+"/demo", "")) }
	wantWholeCycle(t, c, server.Host+"/demo")
	must(open().Promote(t.Context(), "2.0.0", "stable", false))
	lose := func(path string) { server.Inject(rt.On(path, rt.Always, rt.Answer(http.StatusNotFound, ""))) }

	lose("/manifests/" + must(testImage(0, "amd64").Digest()).String())
	_, err := open().Rollback(t.Context(), "stable", false)
	wantProblem(t, err, problem.Refused, "no longer has it")

	lose("/blobs/" + digestOf(testRelease("", nil).Attachments[0].Content).String())
	_, err = open().Promote(t.Context(), "1.0.0", "stable", false)
	wantProblem(t, err, problem.Refused, "has lost the blob")
}

func TestNoCacheIsNeeded(t *testing.T) {
	server, dir := rt.InMemory(t, false), t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"file": ""})
	wantWholeCycle(t, NewClient("", nil), server.Host+"/homeless")
	wantWholeCycle(t, NewClient(filepath.Join(dir, "file"), nil), server.Host+"/unwritable")
}
