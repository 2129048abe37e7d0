package ui

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
)

func historyWith(t *testing.T, content string) (path string) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"history": content})
	return filepath.Join(dir, "history")
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("the file has %d bytes, want %d: %.80q, %v", len(got), len(want), got, err)
	}
}

func TestHistoryIsSharedInFormat1(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	one, other := LoadHistory(path), LoadHistory(path)
	one.Add("日本")
	one.Add("日本")
	other.Add(" ")
	other.Add("b")
	wantFile(t, path, "# oc prompt history, format 1\n日本\nb\n")
}

func TestHistoryOfANewerFormatIsLeftAlone(t *testing.T) {
	const newer = "# oc prompt history, format 2\n{}\n"
	path := historyWith(t, newer)
	history := LoadHistory(path)
	if history.Add("a"); history.Len() != 1 {
		t.Errorf("it has %d lines", history.Len())
	}
	wantFile(t, path, newer)
}

func TestLongHistoryIsCutBehindItsLink(t *testing.T) {
	path, link := historyWith(t, historyHeader+strings.Repeat("a\n", 2001)), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	LoadHistory(link).Add("b")
	wantFile(t, path, historyHeader+strings.Repeat("a\n", 1000)+"b\n")
}

// The limit on a file's size is the whole process's, so this test is not parallel.
func TestHistorySurvivesAFullDisk(t *testing.T) {
	const room = 1 << 20
	long, short := historyHeader+strings.Repeat(strings.Repeat("a", 2000)+"\n", 2001), historyHeader+"a\n"
	rewritten, appended := historyWith(t, long), historyWith(t, short)
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit) }()
	LoadHistory(rewritten)
	LoadHistory(appended).Add(strings.Repeat("b", room))
	wantFile(t, rewritten, long)
	wantFile(t, appended, short)
}
