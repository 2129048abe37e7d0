package tree_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestRecordClaimsOnlyItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	want := map[string]string{
		"vendor/a/x.py": "vendor/a", "vendor/a/__pycache__/x.cpython-313.pyc": "vendor/a", "vendor/bin/a": "vendor/a",
		"vendor/a/b-1.dist-info/RECORD": "vendor/a", "vendor/a-1.dist-info/RECORD": "vendor/a", "vendor/a/mine.py": "", "bin/a": "",
	}
	files := map[string]string{}
	for name := range want {
		files[name] = "x.py,,\nb-1.dist-info/RECORD,,\n"
	}
	files["vendor/a-1.dist-info/RECORD"] = "a/x.py,,\n../../bin/a,,\n../bin/a\na/b-1.dist-info/RECORD,,\na-1.dist-info/RECORD,,\n"
	testkit.WriteFiles(t, dir, files)
	found, err := tree.Walk(t.Context(), dir, tree.Rules{})
	if err != nil || found.Entries.MarkDistributions() != nil {
		t.Fatal(err)
	}
	for _, entry := range found.Entries {
		if entry.Distribution != want[entry.Path] {
			t.Errorf("%s is in %q, want %q", entry.Path, entry.Distribution, want[entry.Path])
		}
	}
}

func TestRecordKeepsAnyName(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-zé ,"]{1,8}`).Draw(t, "name")
		var record strings.Builder
		_ = csv.NewWriter(&record).WriteAll([][]string{{name, "sha256=x", "1"}})
		files, err := tree.ReadRecord(strings.NewReader(record.String() + rapid.String().Draw(t, "rest")))
		if err != nil || len(files) == 0 || files[0] != (tree.Recorded{Path: name, Hash: "sha256=x", Size: "1"}) {
			t.Fatalf("got %v, %v", files, err)
		}
	})
}
