package pid1

import (
	"debug/elf"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

// Program says how to run this executable in a root that has nothing for it.
type Program struct {
	// Files maps paths under Dir to the host's files that must be there.
	Files map[string]string
	Argv  []string
}

// FindProgram looks at the running executable. A release is static, but `go
// run` links to the C library, which then has to come along.
func FindProgram() (Program, error) {
	self, err := os.Executable()
	if err != nil {
		return Program{}, err
	}
	program := Program{Files: map[string]string{programPath: self}, Argv: []string{programPath}}
	loader, err := loaderOf(self)
	if loader == "" || err != nil {
		return program, err
	}
	const loaderPath, libraryDir = Dir + "/loader", Dir + "/lib"
	program.Files[loaderPath] = loader
	program.Argv = []string{loaderPath, "--library-path", libraryDir, programPath}
	mappings, err := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		if start := strings.IndexByte(line, '/'); start >= 0 && strings.Fields(line)[1] == "r-xp" {
			library := strings.TrimSuffix(line[start:], "\n")
			if name := libraryName(library); name != "" {
				program.Files[path.Join(libraryDir, name)] = library
			}
		}
	}
	return program, err
}

// loaderOf is empty for a static executable.
func loaderOf(executable string) (string, error) {
	file, err := elf.Open(executable)
	if err != nil {
		return "", err
	}
	defer file.Close()
	at := slices.IndexFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
	if at < 0 {
		return "", nil
	}
	name, err := io.ReadAll(file.Progs[at].Open())
	return strings.TrimRight(string(name), "\x00"), err
}

// libraryName is the name by which the loader looks for a file. It is empty if that is no library.
func libraryName(name string) string {
	file, err := elf.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	names, _ := file.DynString(elf.DT_SONAME) // what has no sound name is no library
	return strings.Join(names, "")
}
