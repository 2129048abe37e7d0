package content_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/oc-runtime/oc/internal/compare/content"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

func digests(t *testing.T, image v1.Image) (all []string) {
	t.Helper()
	parsed, err := image.Manifest()
	must(t, err)
	for _, layer := range parsed.Layers {
		all = append(all, layer.Digest.String())
	}
	return all
}

// publish returns the image as it is read from the registry.
func publish(t *testing.T, ref string, image v1.Image) v1.Image {
	t.Helper()
	tag, err := name.NewTag(ref)
	must(t, err)
	must(t, remote.Write(tag, image))
	fetched, err := registry.NewClient("", nil).Fetch(t.Context(), ref, v1.Platform{})
	must(t, err)
	return fetched.Image
}

func TestNeitherSharedLayersNorBasesAreFetched(t *testing.T) {
	server := registrytest.InMemory(t, false)
	onBase := func(version string) v1.Image {
		base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64", Config: v1.Config{Env: []string{"NODE_VERSION=" + version}}})
		must(t, err)
		base, err = mutate.AppendLayers(base, emptyFiles(t, "node-"+version))
		must(t, err)
		publish(t, server.Host+"/base:"+version, base)
		source := manifest("env: {APP_VERSION: x}\nimage: {base: '" + server.Host + "/base:" + version + "'}")
		return publish(t, server.Host+"/demo:"+version, build(t, source.with(npm("x", "1", large()), files{"main.js": version})))
	}
	a, b := onBase("22"), onBase("24")
	server.Inject(nil)

	changes := compare(t, a, b)
	equal(t, []string{"changed main.js content"}, lines(changes))
	var want []string
	for _, image := range []v1.Image{a, b} {
		// They are the base, home, the package and the app.
		want = append(want, "GET /v2/demo/blobs/"+digests(t, image)[3])
	}
	equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(server.Requests("/blobs/"))))

	names := regexp.MustCompile(`^layers (\w{12}) \(NODE_VERSION=22\);layers (\w{12}) \(NODE_VERSION=24\)$`).FindStringSubmatch(changes.Base.A + ";" + changes.Base.B)
	if names == nil || names[1] == names[2] {
		t.Errorf("the bases are %+v", changes.Base)
	}
	equal(t, "scratch", compare(t, build(t, nil), b).Base.A)
	details, err := registry.NewClient("", nil).Inspect(t.Context(), server.Host+"/demo:24", registry.Gate{})
	must(t, err)
	equal(t, details.Images[0].Size, changes.Size.B)
}

func TestALayerThatIsNotWhatItsDigestSaysIsAnError(t *testing.T) {
	server := registrytest.InMemory(t, false)
	a, b := build(t, nil), publish(t, server.Host+"/demo:1", build(t, files{"new": ""}))
	server.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		answer := httptest.NewRecorder()
		registry.ServeHTTP(answer, r)
		// Nothing but the digest covers the time in a gzip header.
		answer.Body.Bytes()[4]++
		_, _ = w.Write(answer.Body.Bytes())
	})
	if _, err := content.Compare(t.Context(), a, b); err == nil || !strings.Contains(err.Error(), digests(t, b)[1]) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsTheReading(t *testing.T) {
	server := registrytest.InMemory(t, false)
	a, b := build(t, nil), publish(t, server.Host+"/demo:1", build(t, files{"one": large(), "two": large()}))
	ctx, cancel := context.WithCancel(t.Context())
	server.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		cancel()
		registry.ServeHTTP(w, r)
	})
	if _, err := content.Compare(ctx, a, b); !errors.Is(err, context.Canceled) || len(server.Requests("/blobs/")) != 1 {
		t.Errorf("got %v after %q", err, server.Requests("/blobs/"))
	}
}
