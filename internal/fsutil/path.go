// Package fsutil has what os and filepath lack.
package fsutil

import (
	"path/filepath"
	"strings"
)

// RealPath is absolute, and free of symlinks as far as the path exists.
func RealPath(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a current folder, where no relative path works
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}

// Within reports whether a path is a folder, or inside it. Both are clean, and start at the same place.
func Within(name, folder string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/")
}
