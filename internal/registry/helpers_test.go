package registry

import (
	"math/rand"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

// must panics on an error in a step that the test is not about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantProblem(t *testing.T, err error, kind problem.Kind, text string) {
	t.Helper()
	if err == nil || problem.KindOf(err) != kind || !strings.Contains(err.Error(), text) || problem.HintOf(err) == "" {
		t.Fatalf("got %v (kind %d, hint %q), want kind %d with %q and a hint", err, problem.KindOf(err), problem.HintOf(err), kind, text)
	}
}

// newTestClient has a scratch home, and barely waits between tries.
func newTestClient(t *testing.T, environ ...string) *Client {
	home := t.TempDir()
	c := NewClient(filepath.Join(home, ".oc"), append([]string{"HOME=" + home}, environ...))
	c.firstBackoff = time.Microsecond
	return c
}

// openFresh opens a repository as a new process would, knowing nothing of it.
func openFresh(t *testing.T, repository string) *Repository {
	return must(newTestClient(t).Open(repository, ""))
}

func testImage(seed int64, arch string) v1.Image {
	image := must(random.Image(32<<10, 2, random.WithSource(rand.NewSource(seed))))
	config := must(image.ConfigFile())
	config.OS, config.Architecture, config.History = "linux", arch, nil
	image = must(mutate.ConfigFile(image, config))
	must(image.Digest()) // computed now, the image can be shared
	return image
}

func testIndex(seed int64) v1.ImageIndex {
	index := v1.ImageIndex(empty.Index)
	for _, arch := range []string{"amd64", "arm64"} {
		platform := &v1.Platform{OS: "linux", Architecture: arch}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: testImage(seed, arch), Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index
}

// testRelease has every kind of attachment, and a passing report.
func testRelease(version string, artifact Artifact) Release {
	return Release{Version: version, Artifact: artifact, Attachments: []Attachment{
		{Kind: Report, Content: []byte(`{"ok":true,"subject":"image","checks":[]}`)},
		{Kind: SBOM, Content: []byte(`{"bomFormat":"CycloneDX","components":[{"name":"zod"}]}`)},
		must(Source{Commit: "c0ffee", PushedAt: time.Unix(1e9, 0)}.Attachment()),
	}}
}

func publishVersions(t *testing.T, repository string, versions ...string) {
	r := openFresh(t, repository)
	for i, version := range versions {
		must(r.Publish(t.Context(), testRelease(version, testImage(int64(i), "amd64"))))
	}
}

// onEachRegistry runs a test with referrers under a tag, and behind their API.
func onEachRegistry(t *testing.T, test func(t *testing.T, server *registrytest.Registry)) {
	t.Run("distribution", func(t *testing.T) {
		t.Parallel()
		test(t, registrytest.Start(t, registrytest.Options{}))
	})
	t.Run("with a referrers API", func(t *testing.T) {
		t.Parallel()
		test(t, registrytest.InMemory(t, true))
	})
}

func onEachStore(t *testing.T, test func(t *testing.T, repository string)) {
	onEachRegistry(t, func(t *testing.T, server *registrytest.Registry) { test(t, server.Direct+"/acme/demo") })
	t.Run("layout", func(t *testing.T) { test(t, "oci:"+t.TempDir()) })
}
