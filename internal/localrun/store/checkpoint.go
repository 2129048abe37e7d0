package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/translate"
)

// maxPathBytes is the longest path that Linux opens, so no brain could use one that came back longer.
const maxPathBytes = 4096

// Checkpoint is a copy of the state directory, which EndTurn makes the session's own.
type Checkpoint struct {
	files  manifest
	totals translate.Totals
}

// LastCheckpoint returns the checkpoint of the last completed turn.
func (w *Writer) LastCheckpoint() *Checkpoint {
	return &Checkpoint{files: w.checkpoint, totals: w.totals}
}

// Totals are the translator's counts that go with the state.
func (c *Checkpoint) Totals() translate.Totals { return c.totals }

// Checkpoint copies the state directory in a brain's home. It reads only the
// files that have changed since the last one, and follows no link out of home.
func (w *Writer) Checkpoint(home string, totals translate.Totals) (*Checkpoint, error) {
	scan := scanner{objects: w.objects(), before: w.checkpoint, files: manifest{}}
	if err := scan.run(home); err != nil {
		return nil, fmt.Errorf("checkpointing the state directory: %w", err)
	}
	return &Checkpoint{files: scan.files, totals: totals}, nil
}

type scanner struct {
	objects       objects
	before, files manifest
	// began is by the file system's clock, which is coarser than ours.
	began int64
}

func (s *scanner) run(home string) (err error) {
	if err := os.MkdirAll(string(s.objects), 0o700); err != nil {
		return err
	}
	if s.began, err = fileSystemTime(string(s.objects)); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	return unlessVanished(s.folder(root, contract.StateDirInHome, ""))
}

// unlessVanished forgives a brain, which is still running, for removing a file just now.
func unlessVanished(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *scanner) folder(parent *os.Root, name, relative string) error {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	children, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := unlessVanished(s.child(dir, child, path.Join(relative, child.Name()))); err != nil {
			return err
		}
	}
	return nil
}

// child records a folder, a link or a file. A socket or a pipe holds no state.
func (s *scanner) child(dir *os.Root, child fs.DirEntry, relative string) error {
	if len(relative) > maxPathBytes {
		return fmt.Errorf("the path %.40s… is longer than %d bytes; keep state in fewer levels of folders", relative, maxPathBytes)
	}
	info, err := child.Info()
	if err != nil {
		return err
	}
	e := entry{mode: info.Mode() & (fs.ModeType | fs.ModePerm)}
	switch {
	case info.IsDir():
		s.files[relative] = e
		return s.folder(dir, child.Name(), relative)
	case info.Mode().Type() == fs.ModeSymlink:
		e.content, err = dir.Readlink(child.Name())
	case !info.Mode().IsRegular():
		return nil
	case s.before[relative].stamp == stampOf(info):
		e = s.before[relative]
	default:
		e.modified = info.ModTime().UnixNano()
		e.content, err = s.copyFile(dir, child.Name())
		// A file that changed in this tick of the clock could change again unseen.
		if changeTime(info) < s.began {
			e.stamp = stampOf(info)
		}
	}
	if err == nil {
		s.files[relative] = e
	}
	return err
}

func (s *scanner) copyFile(dir *os.Root, name string) (string, error) {
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close() // it is only read
	return s.objects.add(file)
}

// stampOf includes the change time, which no program can set back.
func stampOf(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%d %d %d %d", stat.Ino, info.Size(), info.ModTime().UnixNano(), changeTime(info))
}

func fileSystemTime(dir string) (int64, error) {
	file, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close(), os.Remove(file.Name())); err != nil {
		return 0, err
	}
	return changeTime(info), nil
}
