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

func TestImportsRunOneWay(t *testing.T) {
	// Those of docs/architecture.md, from the bottom up.
	rows := [][]string{
		{"contract", "problem", "proc", "redact"},
		{"yamlfile", "cache"},
		{"project", "scenario"},
		{"registry"},
		{"runtimepush"},
		{"localrun"},
		{"validate", "doctor", "starter", "watch"},
		{"cli"},
	}
	place := func(pkg string) (folder string, row int) {
		folder, _, _ = strings.Cut(strings.TrimPrefix(pkg, internal), "/")
		return folder, slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, folder) })
	}
	for pkg, imported := range imports(t) {
		if !strings.HasPrefix(pkg, internal) {
			continue
		}
		folder, row := place(pkg)
		if row < 0 {
			t.Errorf("%s is in the binary, but has no row", pkg)
		}
		for _, other := range imported {
			if otherFolder, otherRow := place(other); strings.HasPrefix(other, internal) && otherFolder != folder && otherRow >= row {
				t.Errorf("%s imports %s, which is not below it", pkg, other)
			}
		}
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
		if pkg == "testing" {
			t.Error("oc imports testing")
		}
	}
}
