package fsutil

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestTempsInUseSurviveEachOthersSweeps(t *testing.T) {
	parent := t.TempDir()
	if err := errors.Join(os.MkdirAll(filepath.Join(parent, "job-1", "left"), 0o700), os.Mkdir(filepath.Join(parent, "job-notes"), 0o700)); err != nil {
		t.Fatal(err)
	}
	var makers sync.WaitGroup
	for range 8 {
		makers.Go(func() {
			for range 50 {
				temp, err := NewTemp(parent, "job-")
				if err == nil {
					err = errors.Join(os.Mkdir(filepath.Join(temp.Dir, "work"), 0o700), temp.Remove())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	makers.Wait()
	if got := namesIn(t, parent); !slices.Equal(got, []string{"job-notes"}) {
		t.Errorf("the folder holds %q", got)
	}
}

func TestReplaceLeavesTheOldFileOrTheNew(t *testing.T) {
	dir := t.TempDir()
	path, broken := filepath.Join(dir, "out"), errors.New("broken")
	for _, name := range []string{".out5577006791947779410", ".out2"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	err := Replace(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "outer")
		return errors.Join(err, ReplaceWith(path, []byte("inner")))
	})
	if err != nil {
		t.Errorf("one writer swept the other's file: %v", err)
	}
	if err := Replace(path, func(io.Writer) error { return broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	content, _ := os.ReadFile(path)
	if got := namesIn(t, dir); string(content) != "outer" || !slices.Equal(got, []string{".out2", "out"}) {
		t.Errorf("the folder holds %q, and the file %q", got, content)
	}
}
