package runtimepush

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbinary"
)

type silent struct{}

func (silent) Step(string)                     {}
func (silent) Notice(string)                   {}
func (silent) Warn(string)                     {}
func (silent) Progress(Activity, int64, int64) {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newPush returns a builder, and the push of a small project to a layout that does not exist yet.
func newPush(t *testing.T, files map[string]string) (*Builder, PushOptions) {
	t.Helper()
	dir, home := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, dir, files)
	testkit.WriteFiles(t, dir, map[string]string{"runtime.yaml": `{name: demo, version: 1.0.0, contract_version: "1", sdk: claude, command: [./brain]}`})
	must(t, os.WriteFile(filepath.Join(dir, "brain"), []byte(testbinary.Linux("amd64", "")), 0o755))
	p, err := project.Load(dir)
	must(t, err)
	layers, err := cache.Open(t.Context(), home, nil)
	must(t, err)
	t.Cleanup(func() { layers.Close() })
	builder := &Builder{Cache: layers, Registry: registry.NewClient(home, nil), Preparer: project.Preparer{Home: home}, Observer: silent{}}
	return builder, PushOptions{
		Options:    Options{Project: p, Targets: []project.Target{{OS: "linux", Arch: "amd64"}}},
		Repository: "oci:" + filepath.Join(t.TempDir(), "releases"),
	}
}

func TestAFailedValidationUploadsNothing(t *testing.T) {
	builder, options := newPush(t, nil)
	failure := errors.New("a check failed")
	options.Validate = func(context.Context, *Built, bool) ([]byte, error) { return nil, failure }
	if _, err := builder.Push(t.Context(), options); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	if blobs, _ := filepath.Glob(strings.TrimPrefix(options.Repository, "oci:") + "/blobs/*/*"); len(blobs) > 0 {
		t.Errorf("uploaded %v", blobs)
	}
}

func TestWhatIsPublishedIsWhatWasValidated(t *testing.T) {
	builder, options := newPush(t, map[string]string{"a.txt": "proven"})
	var validated *Built
	options.Channel = "stable"
	options.Validate = func(_ context.Context, built *Built, _ bool) ([]byte, error) {
		validated = built
		testkit.WriteFiles(t, options.Project.Dir, map[string]string{"a.txt": "edited meanwhile"})
		return []byte(`{"ok":true}`), nil
	}
	pushed, err := builder.Push(t.Context(), options)
	must(t, err)
	if pushed.Digest != validated.Digest || pushed.Move.Digest != validated.Digest.String() || pushed.Move.Forced {
		t.Errorf("validated %s, but published %s and moved %+v", validated.Digest, pushed.Digest, pushed.Move)
	}

	validated = nil
	if _, err := builder.Push(t.Context(), options); problem.KindOf(err) != problem.Conflict || validated != nil {
		t.Errorf("got %v, want a conflict before any validation", err)
	}
}

func TestTheSBOMListsThePackagesOfCachedLayersToo(t *testing.T) {
	builder, options := newPush(t, map[string]string{
		"node_modules/@s/a/package.json":                `{"name":"@s/a","version":"1.0.0+x","license":"MIT"}`,
		"node_modules/b/package.json":                   `{"name":"b","version":"2.0.0"}`,
		"node_modules/@s/a/node_modules/b/package.json": `{"name":"b","version":"2.0.0"}`,
	})
	var want any
	must(t, json.Unmarshal([]byte(`{
		"bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1,
		"metadata": {"component": {"type": "container", "name": "demo", "version": "1.0.0"}},
		"components": [
			{"type": "library", "name": "@s/a", "version": "1.0.0+x", "purl": "pkg:npm/%40s/a@1.0.0%2Bx", "licenses": [{"license": {"name": "MIT"}}]},
			{"type": "library", "name": "b", "version": "2.0.0", "purl": "pkg:npm/b@2.0.0"}
		]}`), &want))
	for range 2 {
		built, err := builder.Build(t.Context(), options.Options)
		must(t, err)
		document, err := built.sbom(options.Project.Config)
		must(t, err)
		var got any
		must(t, json.Unmarshal(document, &got))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}
