package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// WantPage holds a generated page, at a path from the project's root, to its text. OC_TEST_UPDATE=1 rewrites it.
func WantPage(t *testing.T, path, text string) {
	t.Helper()
	if os.Getenv("OC_TEST_UPDATE") != "" {
		WriteFiles(t, Root(t), map[string]string{path: text})
	}
	page, err := os.ReadFile(filepath.Join(Root(t), path))
	if diff := cmp.Diff(text, string(page)); diff != "" || err != nil {
		t.Errorf("%s (-want +got); OC_TEST_UPDATE=1 rewrites it: %v\n%s", path, err, diff)
	}
}
