package scan

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
)

// StreamPackages finds the packages that Files would, in a file that can be
// read only once, as in a tar archive. It reads no further than it needs to.
func StreamPackages(name string, content io.Reader) ([]Package, error) {
	if manifestParser(name) != nil {
		manifest, err := io.ReadAll(io.LimitReader(content, maxManifestBytes))
		return declaredPackages(name, bytes.NewReader(manifest)), err
	}
	magic, err := io.ReadAll(io.LimitReader(content, int64(len(elf.ELFMAG))))
	if err != nil || string(magic) != elf.ELFMAG {
		return nil, err
	}
	return streamGoModules(name, io.MultiReader(bytes.NewReader(magic), content))
}

// streamGoModules goes by way of the disk, since a program is read out of order and may be large.
func streamGoModules(name string, program io.Reader) (modules []Package, err error) {
	spool, err := os.CreateTemp("", "oc-program-")
	if err != nil {
		return nil, fmt.Errorf("making a temporary copy of %s: %w", name, err)
	}
	defer func() { err = errors.Join(err, spool.Close()) }()
	// Without a name, it cannot outlast a kill.
	if err := os.Remove(spool.Name()); err != nil {
		return nil, err
	}
	_, err = io.Copy(spool, program)
	file := &watchedFile{ReaderAt: spool}
	if binary, ok := ReadBinary(name, file); ok && binary.goProgram {
		modules = goModules(file)
	}
	return modules, cmp.Or(err, file.err)
}
