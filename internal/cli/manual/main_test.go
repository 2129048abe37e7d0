package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestWrite(t *testing.T) {
	t.Setenv("SOURCE_DATE_EPOCH", "1000000000")
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"man/oc-gone.1": ""})
	if err := write(dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"man/oc.1":                       `.TH "OC" "1" "Sep 2001"`,
		"man/oc-runtime-sessions-show.1": `\fB--no-color\fP`,
		"man/oc-runtime-init.1":          ".EX\nclaude   TypeScript",
		"completions/oc.bash":            "__start_oc",
		"completions/_oc":                "#compdef oc",
		"completions/oc.fish":            "complete -c oc",
	} {
		if content, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(content), want) {
			t.Errorf("%s lacks %q (%v):\n%.2000s", name, want, err, content)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "man/oc-gone.1")); err == nil {
		t.Error("a stale page was kept")
	}
}
