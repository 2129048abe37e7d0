package runtimepush

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestInstalledLayersAreReadWithoutTheirBlobs(t *testing.T) {
	builder, options := newPush(t, map[string]string{"a.txt": "as built", "package.json": "{}", "package-lock.json": `{"packages":{}}`})
	options.Project.Image.Dependencies = project.DependenciesNPM
	bin := t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\nmkdir -p node_modules/a && echo installed >node_modules/a/a.js\n"), 0o755))
	builder.Preparer.Environ = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	built, err := builder.Build(t.Context(), options.Options)
	must(t, err)

	// The project's own files may change at any time, so they must come from their blob.
	testkit.WriteFiles(t, options.Project.Dir, map[string]string{"a.txt": "edited since"})
	removed := 0
	for _, layer := range built.Layers() {
		if layer.Name == "dependencies" {
			blobs, _ := fs.Glob(os.DirFS(cache.Dir(builder.Preparer.Home)), "*/blobs/"+layer.Digest.Hex)
			must(t, os.Remove(filepath.Join(cache.Dir(builder.Preparer.Home), blobs[0])))
			removed++
		}
	}
	if removed != 1 {
		t.Fatalf("the layers are %+v", built.Layers())
	}
	layers, err := built.Images[0].runnable.Layers()
	must(t, err)
	for _, layer := range layers {
		want, err := layer.DiffID()
		must(t, err)
		content, err := layer.Uncompressed()
		must(t, err)
		got, _, err := v1.SHA256(content)
		if must(t, content.Close()); got != want || err != nil {
			t.Errorf("a layer reads as %s (%v), want %s", got, err, want)
		}
	}
}
