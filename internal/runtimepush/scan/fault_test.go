package scan

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/testkit/testbinary"
)

// flakyFile fails at one read.
type flakyFile struct {
	*strings.Reader
	readsLeft int
}

func (f *flakyFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.readsLeft--; f.readsLeft == -1 {
		return 0, syscall.EIO
	}
	return f.Reader.ReadAt(p, offset)
}

func TestNoFailedReadPassesForAFileWithNothingInIt(t *testing.T) {
	for name, content := range map[string]string{
		"brain":                                testbinary.Linux("amd64", testbinary.GlibcLoader),
		"node_modules/a/a.exe":                 testbinary.Windows(),
		"node_modules/a/package.json":          `{"name": "a"}`,
		"site-packages/a-1.dist-info/METADATA": "Name: a\n",
	} {
		for sound := 0; ; sound++ {
			file := &flakyFile{strings.NewReader(content), sound}
			err := new(Findings).scan(&tree.Entry{Path: name, Size: file.Size()}, file, make([]byte, secretWindow))
			if file.readsLeft >= 0 {
				break
			} else if !errors.Is(err, syscall.EIO) {
				t.Errorf("%s, failing after %d reads, gave %v", name, sound, err)
			}
		}
	}
}
