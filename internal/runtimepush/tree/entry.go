// Package tree lists the files that go into an image, stripped of all that
// differs between two checkouts of the same source.
package tree

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/oc-runtime/oc/internal/problem"
)

// Entry is a file, a symlink or an empty folder. Other folders are implied.
type Entry struct {
	// Path is relative to /app, with slashes.
	Path string
	// Link is the target of a symlink.
	Link string
	Size int64
	// Mode is the type, with 0644 or 0755 whatever the umask was.
	Mode fs.FileMode
	// Escapes marks a symlink whose target is outside the project.
	Escapes bool
	// Stamp is set for a regular file.
	Stamp Stamp
	// Distribution is the folder and name, with no version, of the Python package that lists the file.
	Distribution string

	// source is where it is on this machine.
	source string
}

// Source is where the entry is on this machine.
func (e *Entry) Source() string { return e.source }

// At returns the same file under another path.
func (e Entry) At(name string) *Entry {
	e.Path = name
	return &e
}

// Stamp changes whenever a file's content does. No program can set the change
// time back, as it can the modification time.
type Stamp struct {
	Modified, Changed int64
	Inode             uint64
}

func stampOf(stat *unix.Stat_t) Stamp {
	return Stamp{Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}
}

// Executable reports whether the entry is a file that can be run.
func (e *Entry) Executable() bool { return e.Mode.IsRegular() && e.Mode&0o100 != 0 }

// Read hands the open file to use. It fails if the file has changed since it
// was listed, so every reader of an entry sees the same content.
func (e *Entry) Read(use func(*os.File) error) error {
	// O_NONBLOCK spares the calls by which Go would offer each file to its poller.
	file, err := os.OpenFile(e.source, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if os.IsNotExist(err) {
		return e.changed()
	} else if err != nil {
		return unreadable(e.Path, err)
	}
	defer file.Close() // it is only read
	if err := e.checkStamp(file); err != nil {
		return err
	}
	useErr := use(file)
	if err := e.checkStamp(file); err != nil {
		return err
	}
	return useErr
}

func (e *Entry) checkStamp(file *os.File) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return fmt.Errorf("reading %s: %w", e.Path, err)
	}
	if stampOf(&stat) != e.Stamp || stat.Size != e.Size {
		return e.changed()
	}
	return nil
}

func (e *Entry) changed() error {
	return problem.New(problem.Transient, "%s changed while the image was being built", e.Path).
		Hint("run the command again; if something keeps writing to the file, list it in .ocignore")
}

func unreadable(name string, cause error) error {
	return problem.New(problem.Local, "cannot read %s: %w", name, cause).Hint("make it readable, or list it in .ocignore")
}

// Entries are sorted by path.
type Entries []*Entry

// Merge joins lists that have no path in common.
func Merge(lists ...Entries) Entries {
	merged := slices.Concat(lists...)
	slices.SortFunc(merged, func(a, b *Entry) int { return strings.Compare(a.Path, b.Path) })
	return merged
}

// Find returns the entry with the path, or nil.
func (es Entries) Find(name string) *Entry {
	if i, found := es.search(name); found {
		return es[i]
	}
	return nil
}

// Holds reports whether the path is an entry, or a folder above one.
func (es Entries) Holds(name string) bool {
	return es.Find(name) != nil || len(es.Under(name)) > 0
}

// Under returns those inside a folder.
func (es Entries) Under(folder string) Entries {
	first, _ := es.search(folder + "/")
	end, _ := es.search(folder + "0") // the character after "/"
	return es[first:end:end]
}

func (es Entries) search(name string) (int, bool) {
	return slices.BinarySearchFunc(es, name, func(e *Entry, name string) int { return strings.Compare(e.Path, name) })
}

// Size is the sum of the files' sizes.
func (es Entries) Size() (total int64) {
	for _, entry := range es {
		total += entry.Size
	}
	return total
}
