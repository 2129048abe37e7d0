package target_test

import (
	"io"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openTwo publishes and opens two images, which share the first of the three layers.
func openTwo(t *testing.T, loader target.Loader) (targets []*target.Target, downloads func() [3]int) {
	t.Helper()
	server := registrytest.InMemory(t, false)
	var layers [3]v1.Layer
	for i := range layers {
		var err error
		layers[i], err = random.Layer(1<<20, types.DockerLayer)
		must(t, err)
	}
	for i, version := range []string{"1.0.0", "2.0.0"} {
		image, err := mutate.AppendLayers(empty.Image, layers[0], layers[i+1])
		must(t, err)
		image, err = mutate.Config(image, v1.Config{Entrypoint: []string{"./brain"}, Labels: map[string]string{
			project.LabelFormat: "1",
			project.LabelConfig: `{"name":"demo","version":"` + version + `","contract_version":"1","sdk":"claude","command":["./brain"]}`,
		}})
		must(t, err)
		tag, err := name.NewTag(server.Host + "/demo:" + version)
		must(t, err)
		must(t, remote.Write(tag, image))
		opened, err := loader.Open(t.Context(), tag.String())
		must(t, err)
		t.Cleanup(opened.Close)
		targets = append(targets, opened)
	}
	return targets, func() (counts [3]int) {
		for i, layer := range layers {
			digest, err := layer.Digest()
			must(t, err)
			counts[i] = len(server.Requests("GET .*/blobs/" + digest.String()))
		}
		return counts
	}
}

func TestTargetsThatShareACacheDownloadALayerOnceAndOnlyIfItIsRead(t *testing.T) {
	home := t.TempDir()
	shared, err := cache.Open(t.Context(), home, nil)
	must(t, err)
	t.Cleanup(func() { shared.Close() })
	loader := target.Loader{Home: home, Tell: func(feed.Update) {}, Cache: shared}
	targets, downloads := openTwo(t, loader)
	readTopLayer := func(opened *target.Target) {
		layers, err := opened.Image().Layers()
		must(t, err)
		content, err := layers[1].Uncompressed()
		must(t, err)
		defer content.Close()
		_, err = io.Copy(io.Discard, content)
		must(t, err)
	}

	readTopLayer(targets[0])
	if got := downloads(); got != [3]int{0, 1, 0} {
		t.Errorf("reading one layer made the downloads %v", got)
	}
	var builds errgroup.Group
	for _, opened := range targets {
		builds.Go(func() error { return loader.Build(t.Context(), opened) })
	}
	must(t, builds.Wait())
	readTopLayer(targets[1])
	if got := downloads(); got != [3]int{1, 1, 1} {
		t.Errorf("unpacking and reading both made the downloads %v", got)
	}
}

func TestRunningAloneKeepsNoPackedLayer(t *testing.T) {
	loader := target.Loader{Home: t.TempDir(), Tell: func(feed.Update) {}}
	targets, _ := openTwo(t, loader)
	must(t, loader.Build(t.Context(), targets[0]))
	usage, err := cache.Measure(t.Context(), loader.Home)
	must(t, err)
	if usage.Layers != 0 || usage.Images != 1 {
		t.Errorf("the cache holds %+v", usage)
	}
}
