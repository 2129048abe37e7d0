package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// MaxListed is how many entries of a folder a File has.
const MaxListed = 1000

// File is a file, a folder or a link that a session has left. A link is never followed.
type File struct {
	Name string
	Mode fs.FileMode
	Size int64
	// Target is a link's.
	Target string
	// Start is that of a file's content.
	Start []byte
	// Entries are a folder's, without their own content, and More means that it has others.
	Entries []File
	More    bool
}

// InWorkspace looks at a path in /workspace, and reads at most so many bytes. No link leads it outside.
func (r *Reader) InWorkspace(name string, most int64) (File, error) {
	session, err := os.OpenRoot(r.Dir)
	if err != nil {
		return File{}, err
	}
	defer session.Close()
	root, err := session.OpenRoot(WorkspaceName)
	if err != nil {
		return File{}, err
	}
	defer root.Close()
	found, err := fileAt(root, name)
	if err != nil || !found.Mode.IsDir() && !found.Mode.IsRegular() {
		return found, err
	}
	// A command may have put a pipe there since.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return found, err
	}
	defer file.Close() // it is only read
	if !found.Mode.IsDir() {
		found.Start, err = io.ReadAll(io.LimitReader(file, min(most, found.Size)))
		return found, err
	}
	names, err := file.Readdirnames(MaxListed + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return found, err
	}
	for _, child := range names {
		// One that cannot be described has just gone.
		if entry, err := fileAt(root, path.Join(name, child)); err == nil {
			found.Entries = append(found.Entries, entry)
		}
	}
	return found.sorted(), nil
}

func fileAt(root *os.Root, name string) (File, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return File{}, err
	}
	found := File{Name: path.Base(name), Mode: info.Mode(), Size: info.Size()}
	if found.Mode.Type() == fs.ModeSymlink {
		found.Target, err = root.Readlink(name)
	}
	return found, err
}

// InCheckpoint is InWorkspace for the state directory, as the last checkpoint has it.
func (r *Reader) InCheckpoint(ctx context.Context, name string, most int64) (File, error) {
	files, err := loadManifest(ctx, r.db)
	if err != nil {
		return File{}, r.explain("reading", err)
	}
	files["."] = entry{mode: fs.ModeDir}
	if _, kept := files[name]; !kept {
		return File{}, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	contents, err := os.OpenRoot(r.Dir)
	if err != nil {
		return File{}, err
	}
	defer contents.Close()
	object := func(name string) string { return path.Join(objectsName, files[name].content) }
	describeKept := func(name string) File {
		found := File{Name: path.Base(name), Mode: files[name].mode}
		if found.Mode.Type() == fs.ModeSymlink {
			found.Target = files[name].content
		} else if info, err := contents.Stat(object(name)); err == nil {
			found.Size = info.Size()
		}
		return found
	}
	found := describeKept(name)
	if found.Mode.IsRegular() {
		file, err := contents.Open(object(name))
		if err != nil {
			return found, r.explain("reading the checkpoint of", err)
		}
		defer file.Close() // it is only read
		found.Start, err = io.ReadAll(io.LimitReader(file, most))
		return found, err
	}
	for _, other := range slices.Sorted(maps.Keys(files)) {
		if path.Dir(other) == name && other != "." && len(found.Entries) <= MaxListed {
			found.Entries = append(found.Entries, describeKept(other))
		}
	}
	return found.sorted(), nil
}

// sorted has the folders first.
func (f File) sorted() File {
	slices.SortFunc(f.Entries, func(a, b File) int {
		return cmp.Or(cmp.Compare(b.Mode&fs.ModeDir, a.Mode&fs.ModeDir), strings.Compare(a.Name, b.Name))
	})
	f.More, f.Entries = len(f.Entries) > MaxListed, f.Entries[:min(len(f.Entries), MaxListed)]
	return f
}
