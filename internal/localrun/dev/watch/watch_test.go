package watch

import (
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestDotenvFilesAreSource(t *testing.T) {
	dir := t.TempDir()
	w, err := New(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	saves := 0
	save := func(names ...string) {
		saves++
		for _, name := range names {
			testkit.WriteFiles(t, dir, map[string]string{name: strings.Repeat("a", saves)})
		}
	}
	want := func(when string, names ...string) {
		t.Helper()
		if got := w.Edits(); !slices.Equal(got, names) {
			t.Errorf("%s: got %q, want %q", when, got, names)
		}
	}

	save(".env", "api/.env.local", ".env.swp", ".env~", ".DS_Store")
	want("while idle", ".env", "api/.env.local")
	save(".env")
	w.AfterBrain()
	want("during a turn", ".env")
	save(".env")
	w.AfterBrain()
	want("by the brain, as it starts again")
	save(".env")
	want("while idle again", ".env")
}
