package textfile_test

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/textfile"
)

func allLines(r io.Reader) (all []string, err error) {
	for lines := textfile.NewLines("stdin", r, 1<<10); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all = append(all, line)
	}
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	dir := t.TempDir()
	line := rapid.StringOfN(rapid.RuneFrom([]rune("a #\té日😀\u0a0a\u2028")), 0, 5, -1)
	testkit.Property(t, func(r *rapid.T) {
		lines := rapid.SliceOfN(line, 1, 5).Draw(r, "lines")
		want := strings.Join(lines, "\n") + "\n"
		for how, saved := range testkit.AsSaved(want) {
			testkit.WriteFiles(t, dir, map[string]string{"f": saved})
			if got, err := textfile.Read(filepath.Join(dir, "f"), 1<<10); got != want || err != nil {
				r.Fatalf("a file in %s: got %q, %v", how, got, err)
			}
			if got, err := allLines(iotest.OneByteReader(strings.NewReader(saved))); !slices.Equal(got, lines) || err != nil {
				r.Fatalf("a stream in %s: got %q, %v", how, got, err)
			}
		}
	})
}

func TestWhatIsNotTextGetsItsCause(t *testing.T) {
	dir := t.TempDir()
	for content, want := range map[string]string{
		"\uFFFD\rb\r\ncaf\xe9\n":        "f:3: the byte 0xE9 is not UTF-8",
		"a\x00\n\x00":                   "f:1: a NUL byte",
		"a\n\xff\xfeb\x00\n\x00":        "f:2: a NUL byte",
		"\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32",
		"\xfe\xff\x00a\x00":             "cut short",
		"\xff\xfea\x00\n\x00abc\n":      "another encoding",
		strings.Repeat("a", 1025):       "larger than the limit of 1 KB",
	} {
		testkit.WriteFiles(t, dir, map[string]string{"f": content})
		if _, err := textfile.Read(filepath.Join(dir, "f"), 1<<10); err == nil || !strings.Contains(err.Error(), want) || problem.HintOf(err) == "" {
			t.Errorf("%.20q: got %v, want %q and a hint", content, err, want)
		}
	}
}

func TestAStreamKeepsItsContent(t *testing.T) {
	const content = "10%\r20% caf\xe9"
	if got, err := allLines(strings.NewReader(content + "\r\n" + content)); !slices.Equal(got, []string{content, content}) || err != nil {
		t.Errorf("lines: got %q, %v", got, err)
	}
	if got, err := textfile.Decode("stdin", strings.NewReader("\uFEFF"+content+"\r\n"), 1<<10); got != content+"\r\n" || err != nil {
		t.Errorf("whole: got %q, %v", got, err)
	}
}

func TestALineComesOnceItIsWhole(t *testing.T) {
	r, w := io.Pipe()
	go func() { _, _ = io.WriteString(w, "y\n") }()
	if line, err := textfile.NewLines("stdin", r, 1<<10).Next(); line != "y" || err != nil {
		t.Errorf("got %q, %v", line, err)
	}
	broken := io.MultiReader(strings.NewReader("one\n!rm -r bu"), iotest.ErrReader(io.ErrClosedPipe))
	if got, err := allLines(broken); !slices.Equal(got, []string{"one"}) || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %q, %v", got, err)
	}
}
