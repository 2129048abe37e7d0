package tree

import "strings"

// PackageOf says whether a path belongs to the installed dependencies, and if
// so which package holds it. The package manager's own files, such as
// node_modules/.bin/tsc, are in no package.
func PackageOf(name string) (folder string, dependency bool) {
	for _, store := range []string{"node_modules/", "site-packages/", ".yarn/cache/"} {
		start := afterLast(name, store)
		if start < 0 {
			continue
		}
		first, rest, _ := strings.Cut(name[start:], "/")
		if strings.HasPrefix(first, ".") {
			return "", true
		}
		end := start + len(first)
		if second, _, _ := strings.Cut(rest, "/"); strings.HasPrefix(first, "@") && second != "" {
			end += 1 + len(second)
		}
		return name[:end], true
	}
	return "", false
}

// IsDependency reports whether the entry was installed, as opposed to being the app's own.
func (e *Entry) IsDependency() bool { return e.Distribution != "" || isDependency(e.Path) }

// afterLast returns the offset that follows the last whole-name match of folder, or -1.
func afterLast(name, folder string) int {
	for end := len(name); ; {
		i := strings.LastIndex(name[:end], folder)
		switch {
		case i < 0:
			return -1
		case i == 0 || name[i-1] == '/':
			return i + len(folder)
		}
		end = i
	}
}
