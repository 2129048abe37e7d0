// Package scan reads files for what the guards and the SBOM need to know. What
// it finds depends on nothing but the files, so it is cached along with a layer.
package scan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Findings are what a set of files holds.
type Findings struct {
	Binaries []Binary  `json:"binaries,omitempty"`
	Secrets  []Secret  `json:"secrets,omitempty"`
	Packages []Package `json:"packages,omitempty"`
}

// Add appends other's findings.
func (f *Findings) Add(other Findings) {
	f.Binaries = append(f.Binaries, other.Binaries...)
	f.Secrets = append(f.Secrets, other.Secrets...)
	f.Packages = append(f.Packages, other.Packages...)
}

// Files scans the entries. Only the app's own files are searched for secrets,
// since published packages hold test keys and nothing of the user's.
func Files(ctx context.Context, entries tree.Entries) (Findings, error) {
	var findings Findings
	buffer := make([]byte, secretWindow)
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return Findings{}, err
		}
		if entry.Size == 0 {
			continue
		}
		if err := entry.Read(func(file *os.File) error { return findings.scan(entry, file, buffer) }); err != nil {
			return Findings{}, err
		}
	}
	return findings, nil
}

// watchedFile remembers a failed read, which a parser would take for a file of another kind.
type watchedFile struct {
	io.ReaderAt
	err error
}

func (w *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	// Any other error is the end of the file, or an offset that a malformed one gave.
	if errno, ok := errors.AsType[syscall.Errno](err); ok && errno != syscall.EINVAL {
		w.err = err
	}
	return n, err
}

// isLauncher knows the programs that pip, setuptools and others ship to every system, to start scripts on Windows.
func isLauncher(entry *tree.Entry, binary Binary) bool {
	return entry.Distribution != "" && binary.OS == "windows" && strings.HasSuffix(entry.Path, ".exe")
}

func (f *Findings) scan(entry *tree.Entry, content io.ReaderAt, buffer []byte) error {
	file := &watchedFile{ReaderAt: content}
	if binary, ok := ReadBinary(entry.Path, file); ok && !isLauncher(entry, binary) {
		binary.Distribution = entry.Distribution
		f.Binaries = append(f.Binaries, binary)
		if binary.goProgram {
			f.Packages = append(f.Packages, goModules(file)...)
		}
	}
	if entry.IsDependency() {
		if folder, _ := tree.PackageOf(entry.Path); folder == path.Dir(entry.Path) || entry.Distribution != "" {
			f.Packages = append(f.Packages, declaredPackages(entry.Path, file)...)
		} else if folder == entry.Path && path.Ext(folder) == ".zip" {
			f.Packages = append(f.Packages, archivedPackages(file, entry.Size)...)
		}
		return file.err
	}
	secret, found, err := findSecret(entry.Path, io.NewSectionReader(file, 0, entry.Size), buffer)
	if found {
		f.Secrets = append(f.Secrets, secret)
	}
	return cmp.Or(err, file.err)
}
