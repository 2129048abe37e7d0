package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestHands(t *testing.T) {
	runStories(t, "hands", commands{"podman-has": podmanHas, "disable": disablePrograms, "hands": setHands})
}

// podmanHas gives the story a podman of its own, with one image: podman-has TAG PROGRAM...
func podmanHas(ts *testscript.TestScript, _ bool, args []string) {
	t := storyT(ts)
	testkit.Need(t, "podman")
	for _, variable := range testkit.Podman(t, map[string]v1.Image{args[0]: testkit.BaseImage(t, args[1:]...)}) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// disablePrograms hides programs behind ones that always fail: disable PROGRAM...
func disablePrograms(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(".disabled")
	ts.Check(os.MkdirAll(dir, 0o755))
	for _, name := range args {
		ts.Check(os.Symlink(testkit.Need(storyT(ts), "false"), filepath.Join(dir, name)))
	}
	ts.Setenv("PATH", dir+string(filepath.ListSeparator)+ts.Getenv("PATH"))
}

// setHands replaces the hands section of a project: hands DIR SETTINGS
func setHands(ts *testscript.TestScript, _ bool, args []string) {
	path := filepath.Join(ts.MkAbs(args[0]), "runtime.yaml")
	rest, _, _ := strings.Cut(ts.ReadFile(path), "\nhands:")
	ts.Check(os.WriteFile(path, []byte(rest+"\nhands: {"+args[1]+"}\n"), 0o644))
}
