package guard

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Pythons lists the base's interpreters that are named for their version.
func (p Programs) Pythons() []string {
	var found []string
	for name := range p {
		if strings.HasPrefix(path.Base(name), "python") && scan.PythonOf(name) != "" {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}

// FindPython returns the interpreter of the base that the command names, or else the first on PATH.
func (i Image) FindPython(versions scan.Versions) scan.Python {
	all := i.BaseFiles.Pythons()
	names := []string{"python3", "python"}
	if program := i.Project.Command[0]; strings.HasPrefix(path.Base(program), "python") {
		names = slices.Insert(names, 0, program)
	}
	for _, versioned := range all {
		names = append(names, path.Base(versioned))
	}
	for _, name := range names {
		program, found := i.lookPath(name)
		if !found {
			continue
		}
		program = i.resolve(program)
		minor := scan.PythonOf(program)
		// python3 may be a copy or a hard link.
		if beside := slices.IndexFunc(all, func(other string) bool { return path.Dir(other) == path.Dir(program) }); minor == "" && beside >= 0 {
			minor = scan.PythonOf(all[beside])
		}
		if minor != "" {
			hasMusl := slices.ContainsFunc(slices.Collect(maps.Keys(i.BaseFiles)), func(name string) bool { return strings.Contains(name, "/ld-musl-") })
			glibc := versions[scan.Glibc]
			return scan.Python{Path: program, Version: cmp.Or(versions[minor], minor), Glibc: glibc, Musl: hasMusl && glibc == ""}
		}
	}
	return scan.Python{}
}

// extensionName has a module's path, and the interpreter that alone loads this build of it.
var extensionName = regexp.MustCompile(`^(.+)\.(cpython-\d+[a-z]*|pypy\d+)-[^/.]+\.so$`)

// checkExtensions refuses a module that the base's Python would not find.
func (i Image) checkExtensions() error {
	// A project that brings an interpreter need not use the base's.
	if i.Python.Path == "" || slices.ContainsFunc(i.Findings.Binaries, func(b scan.Binary) bool { return scan.PythonOf(b.Path) != "" }) {
		return nil
	}
	wanted := "cpython-" + i.Python.Tag()
	served := map[string]bool{}
	var others [][]string
	for _, entry := range i.Files {
		if !strings.HasSuffix(entry.Path, ".so") {
			continue
		}
		if match := extensionName.FindStringSubmatch(entry.Path); match != nil && strings.TrimSuffix(match[2], "m") == wanted {
			served[match[1]] = true
		} else if match != nil {
			others = append(others, match)
		}
	}
	var found []string
	for _, match := range others {
		file, module := match[0], match[1]
		// What mypyc shares between modules is loaded only by those, which are judged themselves.
		if !served[module] && !strings.HasSuffix(module, "__mypyc") && !servesAnyPython(i.Files, module) && !i.allowed(i.Project.Image.Allow.Binaries, file) {
			found = append(found, fmt.Sprintf("%s is an extension module for %s, but the base image %s has Python %s", file, match[2], i.Base, i.Python.Minor()))
		}
	}
	return refuse(found, "install or build it with Python %s (image.dependencies installs for the base's), or set image.base to an image "+
		"with the Python that it is for; if it is never imported, list it under image.allow.binaries", i.Python.Minor())
}

func servesAnyPython(files tree.Entries, module string) bool {
	return cmp.Or(files.Find(module+".py"), files.Find(module+".abi3.so"), files.Find(module+".so")) != nil
}
