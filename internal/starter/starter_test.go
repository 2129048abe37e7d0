package starter

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestNames(t *testing.T) {
	for folder, want := range map[string]string{
		"reviewer":                      "reviewer",
		"Mon Café (v2)":                 "mon-cafe-v2",
		"Cafe\u0301":                    "cafe",
		"Straße":                        "strasse",
		".hidden_":                      "hidden",
		"日本語":                           "runtime",
		"/":                             "runtime",
		strings.Repeat("a", 62) + " bc": strings.Repeat("a", 62),
	} {
		if got := nameFrom(folder); got != want {
			t.Errorf("nameFrom(%q) = %q, want %q", folder, got, want)
		}
	}
}

func TestAnyFolderNameGivesAValidProject(t *testing.T) {
	dir := t.TempDir()
	yamlWords := rapid.SampledFrom([]string{"null", "true", "no", "007", "1e3", "0x1F", "2026-01-02"})
	testkit.Property(t, func(t *rapid.T) {
		name := nameFrom(rapid.OneOf(rapid.String(), yamlWords).Draw(t, "folder"))
		files, err := templateFiles(rapid.SampledFrom(Templates()).Draw(t, "template"), name)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, project.ConfigName), files[len(files)-1].content, 0o600); err != nil {
			t.Fatal(err)
		}
		if p, err := project.Load(dir); err != nil || p.Name != name {
			t.Fatalf("the name %q loads as %+v, %v", name, p, err)
		}
	})
}

func TestFailedWriteLeavesOnlyWhatWasThere(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"README.md": "mine"})
	_, _, err := writeAll(dir, []file{{"README.md", nil}, {"a/b/c", nil}, {"d", nil}, {"d/under-a-file", nil}})
	if err == nil {
		t.Fatal("wrote a file under a file")
	}
	left, _ := fs.Glob(os.DirFS(dir), "*")
	if diff := cmp.Diff([]string{"README.md"}, left); diff != "" {
		t.Error(diff)
	}
	if content, _ := os.ReadFile(filepath.Join(dir, "README.md")); string(content) != "mine" {
		t.Errorf("README.md holds %q", content)
	}
}
