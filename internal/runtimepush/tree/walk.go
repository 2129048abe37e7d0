package tree

import (
	"archive/tar"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// Rules select from a folder.
type Rules struct {
	// Start, if set, is the one file or folder to list.
	Start string
	// Ignore may be nil. Its patterns begin at Start.
	Ignore *project.Ignore
	// Omit lists paths that are passed over as though they did not exist.
	// OmitNames does the same for a name at any depth.
	Omit, OmitNames []string
}

// List returns the files at an absolute path of this machine. Each one's Path is its own, without the first slash.
func List(ctx context.Context, name string, omitNames ...string) (Entries, error) {
	found, err := Walk(ctx, "/", Rules{Start: strings.TrimPrefix(name, "/"), OmitNames: omitNames})
	if err != nil {
		return nil, err
	}
	return found.Entries, nil
}

// Tree is what Walk found.
type Tree struct {
	Entries Entries
	// Defaults are the paths outside the dependencies that only a default rule left out.
	Defaults []string
	// Images are the OCI layouts and image archives that earlier builds wrote.
	Images []string
	// Special are the sockets, pipes and devices, which an image does not take.
	Special []string
}

// Walk lists what is under root, which must be free of symlinks itself.
func Walk(ctx context.Context, root string, rules Rules) (*Tree, error) {
	w := &walker{root: root, Rules: rules}
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	w.Entries = Merge(w.Entries)
	return &w.Tree, nil
}

type walker struct {
	Rules
	Tree
	root string
}

func (w *walker) begin(ctx context.Context) error {
	if w.Start = path.Clean(w.Start); w.Start == "." {
		_, err := w.folder(ctx, ".", project.Verdict{})
		return err
	}
	parent, err := os.Open(filepath.Join(w.root, path.Dir(w.Start)))
	if err != nil {
		return unreadable(w.Start, err)
	}
	defer parent.Close() // it is only read
	_, err = w.child(ctx, int(parent.Fd()), w.Start, project.Verdict{})
	return err
}

// folder adds what is in a folder. It reports whether something was omitted
// from it, in which case it may exist only to hold a build's output.
func (w *walker) folder(ctx context.Context, name string, verdict project.Verdict) (omitted bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	dir, err := os.OpenFile(filepath.Join(w.root, name), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false, unreadable(name, err)
	}
	defer dir.Close() // it is only read
	children, err := dir.Readdirnames(-1)
	if err != nil {
		return false, unreadable(name, err)
	}
	if name != "." && isLayout(children) && !isDependency(name) {
		w.Images = append(w.Images, name)
		return true, nil
	}
	slices.Sort(children)
	before, fd := len(w.Entries), int(dir.Fd())
	for _, child := range children {
		childOmitted, err := w.child(ctx, fd, path.Join(name, child), verdict)
		if err != nil {
			return false, err
		}
		omitted = omitted || childOmitted
	}
	if len(w.Entries) == before && name != "." && !omitted && !verdict.Excluded() {
		return false, w.add(&Entry{Path: name, Mode: fs.ModeDir | 0o755})
	}
	return omitted, nil
}

func (w *walker) child(ctx context.Context, dir int, name string, parent project.Verdict) (omitted bool, err error) {
	if slices.Contains(w.Omit, name) || slices.Contains(w.OmitNames, path.Base(name)) {
		return true, nil
	}
	var verdict project.Verdict
	fromStart := strings.TrimPrefix(name, w.Start+"/")
	if w.Ignore != nil && name != w.Start {
		verdict = w.Ignore.Judge(fromStart, parent)
	}
	if verdict.Excluded() && w.Ignore.Skips(fromStart) {
		if !verdict.ByRule && !isDependency(name) {
			w.Defaults = append(w.Defaults, name)
		}
		return false, nil
	}
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, path.Base(name), &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, unreadable(name, err)
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFDIR:
		return w.folder(ctx, name, verdict)
	case verdict.Excluded():
		return false, nil
	case kind == unix.S_IFLNK:
		return false, w.link(name)
	case kind == unix.S_IFREG:
		return w.file(name, &stat)
	}
	w.Special = append(w.Special, name)
	return false, nil
}

func (w *walker) link(name string) error {
	target, err := os.Readlink(filepath.Join(w.root, name))
	if err != nil {
		return unreadable(name, err)
	}
	target, inside := placeLink(w.root, name, target)
	return w.add(&Entry{Path: name, Link: target, Mode: fs.ModeSymlink | 0o777, Escapes: !inside})
}

func (w *walker) file(name string, stat *unix.Stat_t) (omitted bool, err error) {
	if !isDependency(name) && isUnfinished(filepath.Join(w.root, name), stat.Size) {
		return true, nil
	}
	if !isDependency(name) && isImageArchive(filepath.Join(w.root, name), stat.Size) {
		w.Images = append(w.Images, name)
		return true, nil
	}
	mode := fs.FileMode(0o644)
	if stat.Mode&0o100 != 0 {
		mode = 0o755
	}
	return false, w.add(&Entry{Path: name, Size: stat.Size, Mode: mode, Stamp: stampOf(stat)})
}

func (w *walker) add(entry *Entry) error {
	if strings.HasPrefix(entry.Path, ".wh.") || strings.Contains(entry.Path, "/.wh.") {
		return problem.New(problem.Local, "%s cannot go into an image, where a name that starts with .wh. means a deletion", entry.Path).
			Hint("rename it, or list it in .ocignore")
	}
	entry.source = strings.TrimSuffix(w.root, "/") + "/" + entry.Path
	entry.Path = entry.source[len(entry.source)-len(entry.Path):] // one string for both, in a tree of many files
	w.Entries = append(w.Entries, entry)
	return nil
}

func isDependency(name string) bool {
	_, dependency := PackageOf(name)
	return dependency
}

// isLayout knows one that a kill or a full disk cut short by its lock, which oc makes first.
func isLayout(children []string) bool {
	return slices.Contains(children, ".oc-lock") || slices.Contains(children, "oci-layout") && slices.Contains(children, "index.json")
}

// pendingName is that of a file that fsutil.Replace has not yet put in place.
var pendingName = regexp.MustCompile(`^\.(.+?)` + fsutil.PendingSuffix)

// isUnfinished knows an archive or a lock that another oc is writing, or that a killed one left.
func isUnfinished(name string, size int64) bool {
	match := pendingName.FindStringSubmatch(filepath.Base(name))
	return match != nil && (size == 0 || match[1] == project.LockName || startsAsImage(name))
}

func isImageArchive(name string, size int64) bool {
	const tarBlock = 512
	return size != 0 && size%tarBlock == 0 && startsAsImage(name)
}

// startsAsImage knows a docker-archive of ours by its first member, the config.
func startsAsImage(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false // packing it reports the fault
	}
	defer file.Close() // it is only read
	header, err := tar.NewReader(file).Next()
	return err == nil && strings.HasPrefix(header.Name, "sha256:")
}
