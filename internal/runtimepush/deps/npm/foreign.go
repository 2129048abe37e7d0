package npm

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/textfile"
)

// dropOtherLibc removes the optional packages that are for another C library.
// npm 10 writes no libc to a lockfile, and so installs those for both.
func (i Installer) dropOtherLibc(dir string) error {
	var unwanted []string
	for folder, locked := range i.lockfile.packages {
		if !locked.Optional || locked.Link || !filepath.IsLocal(folder) {
			continue
		}
		libcs, err := declaredLibcs(filepath.Join(dir, folder))
		if err != nil {
			return err
		}
		if !accepts(libcs, i.libc()) {
			unwanted = append(unwanted, folder)
		}
	}
	return removeAll(dir, unwanted)
}

// declaredLibcs reads a package's libc field, which is a name or a list of them.
func declaredLibcs(dir string) ([]any, error) {
	var manifest struct {
		Libc any `json:"libc"`
	}
	text, err := textfile.ReadLoose(filepath.Join(dir, "package.json"), maxJSONBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if json.Unmarshal([]byte(text), &manifest) != nil || manifest.Libc == nil {
		return nil, nil // not installed, or it names no C library that npm could read
	}
	if list, ok := manifest.Libc.([]any); ok {
		return list, nil
	}
	return []any{manifest.Libc}, nil
}

// accepts applies npm's rule: a list may name what it wants, and with "!" what it does not.
func accepts(declared []any, libc string) bool {
	other := map[string]string{scan.Glibc: scan.Musl, scan.Musl: scan.Glibc}[libc]
	has := func(name string) bool { return slices.Contains(declared, any(name)) }
	return !has("!"+libc) && (has(libc) || !has(other))
}

// dropForeignBinaries removes what packages bundle for other platforms. A
// binary that the target may need a build of stays, for the guard to report.
func (i Installer) dropForeignBinaries(ctx context.Context, dir string) error {
	installed, err := i.files(ctx, dir)
	if err != nil {
		return err
	}
	findings, err := scan.Files(ctx, installed)
	if err != nil {
		return err
	}
	target := i.platform
	target.Libc = i.libc()
	spare, stranded := scan.Foreign(findings.Binaries, target)
	var unwanted []string
	for _, binary := range spare {
		unwanted = append(unwanted, binary.Path)
	}
	for _, binary := range stranded {
		if binary.OS != target.OS && scan.NamedForOtherSystem(binary.Path) {
			unwanted = append(unwanted, binary.Path)
		}
	}
	return removeAll(dir, unwanted)
}

func removeAll(dir string, names []string) error {
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
