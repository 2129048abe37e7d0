package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const internal = "github.com/oc-runtime/oc/internal/"

// imports maps each package in the binary to those that it imports.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	graph := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		graph[words[0]] = words[1:]
	}
	return graph
}

// layers are those of docs/architecture.md, from the top down. A package counts
// as the longest name here that its path starts with.
func layers() [][]string {
	return [][]string{
		{"cli"},
		{"inspector"},
		{"validate", "compare", "doctor", "starter", "localrun/dev"},
		{"localrun/target", "localrun/recording", "localrun/play"},
		{"localrun", "runtimepush"},
		{"localrun/imagebox", "localrun/feed", "localrun/expect", "runtimepush/deps"},
		{"localrun/brain", "localrun/store", "runtimepush/guard", "runtimepush/layer"},
		{"localrun/gateway", "localrun/tools", "runtimepush/scan"},
		{"localrun/hands", "localrun/translate", "runtimepush/tree", "registry"},
		{"project", "scenario"},
		{"skills", "monorepo"},
		{"cache", "yamlfile"},
		{"textfile", "redact", "phrase"},
		{"contract", "problem", "proc", "markdown", "ctxio", "fsutil", "once"},
	}
}

// place returns the name that a package counts as, and its row. The name is empty if it has none.
func place(pkg string) (name string, row int) {
	for i, names := range layers() {
		for _, candidate := range names {
			if strings.HasPrefix(pkg+"/", internal+candidate+"/") && len(candidate) > len(name) {
				name, row = candidate, i
			}
		}
	}
	return name, row
}

func TestImportsRunOneWay(t *testing.T) {
	for pkg, imported := range imports(t) {
		if !strings.HasPrefix(pkg, internal) {
			continue
		}
		name, row := place(pkg)
		if name == "" {
			t.Errorf("%s is in the binary, but has no row", pkg)
		}
		for _, other := range imported {
			switch otherName, otherRow := place(other); {
			case otherName == "" || otherName == name:
			case otherRow <= row:
				t.Errorf("%s imports %s, which is not below it", pkg, other)
			case !mayUse(name, otherName):
				t.Errorf("%s imports %s, but running and building are kept apart", pkg, other)
			}
		}
	}
}

func mayUse(user, used string) bool {
	area := func(name string) string { return strings.Split(name, "/")[0] }
	across := []string{area(user), area(used)}
	return !slices.Contains(across, "localrun") || !slices.Contains(across, "runtimepush")
}

func TestArchitectureHasTheSameLayers(t *testing.T) {
	page := readAll(t, "docs/architecture.md")
	for _, names := range layers() {
		row := "| `" + strings.Join(names, "`, `") + "` |"
		at := strings.Index(page, row)
		if at < 0 {
			t.Fatalf("docs/architecture.md lacks the row %s, or has it too early", row)
		}
		page = page[at:]
	}
}

func TestBinaryHasNoDaemonClientOrTestCode(t *testing.T) {
	graph := imports(t)
	if graph["github.com/google/go-containerregistry/pkg/v1"] == nil {
		t.Fatal("the listing lacks go-containerregistry")
	}
	for pkg := range graph {
		for _, banned := range []string{"/pkg/v1/daemon", "/docker/client", "/moby/client"} {
			if strings.HasSuffix(pkg, banned) {
				t.Errorf("oc imports %s, but promises to need no Docker daemon", pkg)
			}
		}
		if pkg == "testing" || strings.HasPrefix(pkg, internal+"testkit") {
			t.Errorf("oc imports %s, which is for tests", pkg)
		}
	}
}
