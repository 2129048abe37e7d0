package content_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/compare/content"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/runtimepush"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbinary"
)

type quiet struct{}

func (quiet) Step(string)                                 {}
func (quiet) Notice(string)                               {}
func (quiet) Warn(string)                                 {}
func (quiet) Progress(runtimepush.Activity, int64, int64) {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// files are those of a project. Content that starts with "-> " makes a symlink
// and with "+x " an executable, and a name that ends in a slash makes a folder.
type files map[string]string

func (f files) with(others ...files) files {
	merged := maps.Clone(f)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

func manifest(more string) files {
	return files{"runtime.yaml": "name: demo\nversion: 1.0.0\ncontract_version: '1'\nsdk: claude\ncommand: [./brain]\n" + more}
}

func npm(folder, version, code string) files {
	folder = "node_modules/" + folder
	name := folder[strings.LastIndex(folder, "node_modules/")+len("node_modules/"):]
	return files{folder + "/package.json": fmt.Sprintf(`{"name":%q,"version":%q}`, name, version), folder + "/index.js": code}
}

func pypi(name, version, module, code string) files {
	info := "site-packages/" + name + "-" + version + ".dist-info/"
	return files{
		info + "METADATA":         "Name: " + name + "\nVersion: " + version + "\n\n",
		info + "RECORD":           module + ",,\n",
		"site-packages/" + module: code,
	}
}

// large is enough for a package or a file to get a layer of its own.
func large() string {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return string(noise)
}

func build(t *testing.T, source files) v1.Image {
	t.Helper()
	dir, home := t.TempDir(), t.TempDir()
	for name, text := range manifest("").with(files{"brain": "+x " + testbinary.Linux("amd64", ""), ".ocignore": "runtime.yaml"}, source) {
		place := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(place), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(target, place))
		} else if program, ok := strings.CutPrefix(text, "+x "); ok {
			must(t, os.WriteFile(place, []byte(program), 0o755))
		} else if strings.HasSuffix(name, "/") {
			must(t, os.MkdirAll(place, 0o755))
		} else {
			testkit.WriteFiles(t, dir, files{name: text})
		}
	}
	loaded, err := project.Load(dir)
	must(t, err)
	store, err := cache.Open(t.Context(), home, nil)
	must(t, err)
	t.Cleanup(func() { store.Close() })
	builder := runtimepush.Builder{Cache: store, Registry: registry.NewClient(home, nil), Preparer: project.Preparer{Home: home}, Observer: quiet{}}
	built, err := builder.Build(t.Context(), runtimepush.Options{Project: loaded, Targets: []project.Target{{OS: "linux", Arch: "amd64"}}})
	must(t, err)
	return built.Images[0].Image
}

// emptyFiles is a layer such as another builder would make.
func emptyFiles(t *testing.T, names ...string) v1.Layer {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range names {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644}))
	}
	must(t, archive.Close())
	return static.NewLayer(packed.Bytes(), types.OCIUncompressedLayer)
}

func compare(t *testing.T, a, b v1.Image) *content.Changes {
	t.Helper()
	changes, err := content.Compare(t.Context(), a, b)
	must(t, err)
	return changes
}

// lines has one for each package and file.
func lines(changes *content.Changes) (all []string) {
	for _, p := range changes.Packages {
		all = append(all, fmt.Sprintf("%s %s %s %s>%s in %s, %d files", p.Change, p.Kind, p.Name, p.A, p.B, p.Path, p.Files))
	}
	for _, file := range changes.Files {
		all = append(all, strings.Join(append([]string{string(file.Change), file.Path}, file.Differs...), " "))
	}
	return all
}
