package content

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/oc-runtime/oc/internal/project"
)

// File is a path that differs, and is in no listed package.
type File struct {
	// Path is relative to /app, and absolute for a file that is elsewhere.
	Path   string `json:"path"`
	Change Change `json:"change"`
	// Differs says what Changed: "type", or any of "content", "mode" and "link".
	Differs []string `json:"differs"`
	// A and B are nil where the file is not.
	A *Entry `json:"a"`
	B *Entry `json:"b"`
}

// Entry is a file in one image.
type Entry struct {
	Type Type `json:"type"`
	// Mode is octal, such as 0644.
	Mode string `json:"mode"`
	Size int64  `json:"size"`
	Link string `json:"link,omitempty"`

	sum [sha256.Size]byte
}

// Type is a kind of Entry.
type Type string

// A Folder is listed only if it is empty. Other is a hard link or a device, which no build packs.
const (
	Regular Type = "file"
	Symlink Type = "symlink"
	Folder  Type = "folder"
	Other   Type = "other"
)

func newEntry(header *tar.Header) *Entry {
	entry := &Entry{Type: Other, Mode: fmt.Sprintf("%04o", header.Mode&0o7777), Size: header.Size, Link: header.Linkname}
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		entry.Type = Regular
	case tar.TypeSymlink:
		entry.Type = Symlink
	case tar.TypeDir:
		entry.Type = Folder
	}
	return entry
}

func (e *Entry) is(kind Type) bool { return e != nil && e.Type == kind }

func (e *Entry) differences(other *Entry) (differs []string) {
	if e.Type != other.Type {
		return []string{"type"}
	}
	if e.sum != other.sum {
		differs = append(differs, "content")
	}
	if e.Mode != other.Mode {
		differs = append(differs, "mode")
	}
	if e.Link != other.Link {
		differs = append(differs, "link")
	}
	return differs
}

// changedFiles is sorted by path, and has the packages' files too.
func changedFiles(a, b *listing) (changed []File) {
	for _, name := range keysOfBoth(a.paths(), b.paths()) {
		if a.entries[name].is(Folder) && b.entries[name].is(Folder) {
			continue
		}
		file := File{Path: name, Differs: []string{}, A: a.leaf(name), B: b.leaf(name)}
		switch {
		case file.A != nil && file.B != nil:
			if file.Differs = file.A.differences(file.B); len(file.Differs) > 0 {
				file.Change = Changed
			}
		case file.A != nil:
			file.Change = Removed
		case file.B != nil:
			file.Change = Added
		// What a whiteout hides may be in a shared layer.
		case b.deleted[name] && !a.deleted[name]:
			file.Change = Removed
		case a.deleted[name] && !b.deleted[name]:
			file.Change = Added
		}
		if file.Change != "" {
			changed = append(changed, file)
		}
	}
	return changed
}

func (l *listing) paths() map[string]bool {
	paths := maps.Clone(l.deleted)
	for name := range l.entries {
		paths[name] = true
	}
	return paths
}

// leaf is nil for a folder that holds something, since its files speak for it.
func (l *listing) leaf(name string) *Entry {
	if l.parents[name] || name == project.AppDir {
		return nil
	}
	return l.entries[name]
}
