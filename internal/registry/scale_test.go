package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// largeLayout has the versions 1.0.0 and up, each with a report, and as many tags of another tool's.
func largeLayout(tb testing.TB, versions int) string {
	l := sharedLayout(tb.TempDir())
	r, image := &Repository{store: l}, testImage(1, "amd64")
	must(r.Publish(tb.Context(), testRelease("1.0.0", image)))
	must(r.Promote(tb.Context(), "1.0.0", "stable", false))
	index, parsed := must(l.index()).IndexManifest, must(image.Manifest())
	referrers := must(r.require(tb.Context(), referrersTag(must(image.Digest()))))
	for i := 1; i < versions; i++ {
		version := fmt.Sprint("1.0.", i)
		parsed.Annotations = map[string]string{"version": version}
		m := must(encodeManifest(types.OCIManifestSchema1, parsed))
		must(0, os.WriteFile(l.blobPath(m.digest), m.raw, 0o600))
		for tag, entry := range map[string]v1.Descriptor{version: m.descriptor(), "other-" + version: m.descriptor(), referrersTag(m.digest): referrers.descriptor()} {
			entry.Annotations = map[string]string{tagAnnotation: tag}
			index.Manifests = append(index.Manifests, entry)
		}
	}
	must(0, l.writeJSON(indexFile, index))
	return "oci:" + l.dir
}

// Allocations stand for work: unlike time, they do not depend on the machine's load.
func TestWorkOnALayoutIsLinear(t *testing.T) {
	ctx, client, image := t.Context(), newTestClient(t), testImage(2, "amd64")
	small, large := largeLayout(t, 30), largeLayout(t, 300)
	for name, job := range map[string]func(r *Repository, run int){
		"list":    func(r *Repository, _ int) { must(r.List(ctx)) },
		"inspect": func(r *Repository, _ int) { must(client.Inspect(ctx, must(r.Newest(ctx)), Gate{})) },
		"push":    func(r *Repository, run int) { must(r.Publish(ctx, testRelease(fmt.Sprint("2.0.", run), image))) },
		// To name what another tool's tag holds, it looks at every version.
		"promote": func(r *Repository, run int) {
			channel := fmt.Sprint("theirs-", run)
			must(0, r.putManifest(ctx, channel, must(r.require(ctx, "1.0.1"))))
			must(r.Promote(ctx, "1.0.2", channel, false))
		},
	} {
		work := func(repository string) float64 {
			run := 0
			return testing.AllocsPerRun(1, func() { run++; job(must(client.Open(repository, "")), run) })
		}
		if ratio := work(large) / work(small); ratio > 12 {
			t.Errorf("%s does %.0f times the work on 10 times the versions", name, ratio)
		}
	}
}

func TestALayoutShowsWhatOthersWrite(t *testing.T) {
	repository := "oci:" + filepath.Join(t.TempDir(), "new")
	reader := openFresh(t, repository)
	for _, version := range []string{"1.0.0", "1.0.1"} {
		_, before, _ := reader.Version(t.Context(), version)
		publishVersions(t, repository, version)
		if _, after, err := reader.Version(t.Context(), version); before || !after {
			t.Errorf("%s was found before its push: %v, and after: %v (%v)", version, before, after, err)
		}
	}
}

func BenchmarkList(b *testing.B) {
	for _, versions := range []int{30, 300, 3000} {
		b.Run(fmt.Sprint(versions), func(b *testing.B) {
			r := must(NewClient("", nil).Open(largeLayout(b, versions), ""))
			b.ReportAllocs()
			for b.Loop() {
				must(r.List(b.Context()))
			}
		})
	}
}
