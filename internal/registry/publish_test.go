package registry

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

func TestAVersionNeverChanges(t *testing.T) {
	onEachStore(t, func(t *testing.T, repository string) {
		ctx, release := t.Context(), testRelease("1.0.0+ci.7", testIndex(1))
		var done, total int64
		release.Progress = func(d, all int64) { done, total = d, all }
		first := must(openFresh(t, repository).Publish(ctx, release))
		if first.Unchanged || done != total || total < 64<<10 || first.UploadedBytes < total {
			t.Errorf("the first push gave %+v, with progress %d of %d", first, done, total)
		}
		if again := must(openFresh(t, repository).Publish(ctx, release)); !again.Unchanged || again.UploadedBytes != 0 || again.Digest != first.Digest {
			t.Errorf("the same content again gave %+v", again)
		}
		other := openFresh(t, repository)
		_, err := other.Publish(ctx, testRelease(release.Version, testIndex(2)))
		wantProblem(t, err, problem.Conflict, "other content")
		if other.UploadedBytes() != 0 {
			t.Errorf("a conflict uploaded %d bytes", other.UploadedBytes())
		}

		c := newTestClient(t)
		fetched := must(c.Fetch(ctx, repository+":1.0.0+ci.7", v1.Platform{OS: "linux", Architecture: "arm64"}))
		if err := validate.Image(fetched.Image); err != nil || fetched.Pinned != first.Reference || must(fetched.Image.ConfigFile()).Architecture != "arm64" {
			t.Errorf("fetched %+v: %v", fetched, err)
		}
		_, err = c.Fetch(ctx, first.Reference, v1.Platform{OS: "linux", Architecture: "riscv64"})
		wantProblem(t, err, problem.Local, "only for: linux/amd64, linux/arm64")
	})
}

func TestPublishingAgainRestoresALostLayer(t *testing.T) {
	l, image := sharedLayout(t.TempDir()), testImage(1, "amd64")
	path := l.blobPath(must(image.Manifest()).Layers[0].Digest)
	for _, damage := range []func() error{func() error { return nil }, func() error { return os.Truncate(path, 10) }, func() error { return os.Remove(path) }} {
		must(0, damage())
		published := must(openFresh(t, "oci:"+l.dir).Publish(t.Context(), testRelease("1.0.0", image)))
		fetched := must(newTestClient(t).Fetch(t.Context(), published.Reference, v1.Platform{OS: "linux", Architecture: "amd64"}))
		if err := validate.Image(fetched.Image); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyMissingAttachmentsAreAdded(t *testing.T) {
	onEachStore(t, func(t *testing.T, repository string) {
		ctx, release := t.Context(), testRelease("1.0.0", testImage(1, "amd64"))
		unproven := release
		unproven.Attachments = []Attachment{must(Source{Commit: "first"}.Attachment())}
		must(openFresh(t, repository).Publish(ctx, unproven))
		published := must(openFresh(t, repository).Publish(ctx, release))
		d := must(newTestClient(t).Inspect(ctx, published.Reference, Gate{}))
		if !published.Unchanged || !d.Report.OK || d.Source.Commit != "first" || d.SBOM.Components[0].Name != "zod" {
			t.Errorf("got %+v with %+v", published, d)
		}
	})
}

func TestReferrersTagIsOnlyAFallback(t *testing.T) {
	for _, api := range []bool{true, false} {
		server := registrytest.InMemory(t, api)
		publishVersions(t, server.Host+"/demo", "1.0.0")
		if tagged := len(server.Requests("PUT .*/manifests/sha256-")) > 0; tagged == api {
			t.Errorf("with a referrers API: %v; a tag was written: %v", api, tagged)
		}
		if writes := server.Requests("^PUT"); !strings.HasSuffix(writes[len(writes)-1], "/manifests/1.0.0") {
			t.Errorf("the version is not written last: %q", writes)
		}
	}
}

func TestARivalTakesTheVersion(t *testing.T) {
	const tagging = "PUT .*/manifests/1.0.0"
	for name, c := range map[string]struct {
		at   string
		race func(rival func(), w http.ResponseWriter, pass func())
	}{
		"during the upload":  {"PUT .*/blobs/", func(rival func(), _ http.ResponseWriter, pass func()) { rival(); pass() }},
		"just after the tag": {tagging, func(rival func(), _ http.ResponseWriter, pass func()) { pass(); rival() }},
		"where tags are immutable": {tagging, func(rival func(), w http.ResponseWriter, _ func()) {
			rival()
			registrytest.Refuse(w, http.StatusPreconditionFailed, "PRECONDITION", "any words at all")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			server := registrytest.InMemory(t, false)
			repository := server.Host + "/demo"
			publishVersions(t, repository, "0.0.1")
			theirs := openFresh(t, repository)
			image := must(theirs.require(t.Context(), "0.0.1"))
			server.Inject(registrytest.On(c.at, 1, func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
				c.race(func() { _ = theirs.putManifest(r.Context(), "1.0.0", image) }, w, func() { registry.ServeHTTP(w, r) })
			}))
			_, err := openFresh(t, repository).Publish(t.Context(), testRelease("1.0.0", testImage(9, "amd64")))
			wantProblem(t, err, problem.Conflict, "other content")
			if got := registrytest.Audit(t, repository)["1.0.0"]; got.Digest != image.digest.String() {
				t.Errorf("the rival's version was overwritten with %s", got.Digest)
			}
		})
	}
}

func TestARefusalsWordsAreNotAConflict(t *testing.T) {
	server := registrytest.InMemory(t, false)
	server.Inject(registrytest.On("PUT .*/manifests/1.0.0", 1, registrytest.Answer(http.StatusBadRequest, "the tag already exists and is immutable")))
	_, err := openFresh(t, server.Host+"/demo").Publish(t.Context(), testRelease("1.0.0", testImage(1, "amd64")))
	wantProblem(t, err, problem.Refused, "400 Bad Request")
}

func TestBaseLayersAreMounted(t *testing.T) {
	server := registrytest.Start(t, registrytest.Options{Auth: registrytest.Token})
	c := newTestClient(t)
	server.LogIn(t, c.dockerDir())
	must(must(c.Open(server.Host+"/base", "")).Publish(t.Context(), Release{Version: "1.0.0", Artifact: testImage(1, "amd64")}))
	base := must(c.Fetch(t.Context(), server.Host+"/base:1.0.0", v1.Platform{}))
	server.Inject(nil)
	published := must(must(c.Open(server.Host+"/demo", "")).Publish(t.Context(), Release{Version: "1.0.0", Artifact: base.Image}))
	if downloads := server.Requests("GET /v2/base/blobs"); published.UploadedBytes > 8<<10 || len(downloads) > 0 {
		t.Errorf("uploaded %d bytes, after %q", published.UploadedBytes, downloads)
	}
}

func TestConcurrentWritersToALayout(t *testing.T) {
	const writers = 8
	repository := "oci:" + filepath.Join(t.TempDir(), "new")
	contested := make([]error, writers)
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			r, version := openFresh(t, repository), fmt.Sprintf("1.0.%d", i)
			_, contested[i] = r.Publish(t.Context(), testRelease("2.0.0", testImage(int64(100+i), "amd64")))
			must(r.Publish(t.Context(), testRelease(version, testImage(int64(i), "amd64"))))
			must(r.Promote(t.Context(), version, "stable", false))
		})
	}
	group.Wait()
	winners := 0
	for _, err := range contested {
		if err == nil {
			winners++
		} else {
			wantProblem(t, err, problem.Conflict, "2.0.0")
		}
	}
	listing := must(openFresh(t, repository).List(t.Context()))
	if winners != 1 || len(listing.Versions) != writers+1 || len(listing.Channels[0].History) != writers {
		t.Errorf("%d won the same version, and the layout holds %+v", winners, listing)
	}
}

func TestDamagedLayerIsNoticed(t *testing.T) {
	dir := t.TempDir()
	publishVersions(t, "oci:"+dir, "1.0.0")
	fetched := must(newTestClient(t).Fetch(t.Context(), "oci:"+dir+":1.0.0", v1.Platform{}))
	layer := must(fetched.Image.Manifest()).Layers[0]
	if err := os.WriteFile(filepath.Join(dir, "blobs", "sha256", layer.Digest.Hex), bytes.Repeat([]byte{0}, int(layer.Size)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{"oci:" + t.TempDir(), registrytest.InMemory(t, false).Host + "/demo"} {
		_, err := openFresh(t, target).Publish(t.Context(), Release{Version: "1.0.0", Artifact: fetched.Image})
		wantProblem(t, err, problem.Local, "does not match its digest")
	}
}
