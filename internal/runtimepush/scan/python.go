package scan

import (
	"io"
	"path"
	"regexp"
	"strings"
)

// Python is the interpreter of a base image. Its zero value stands for none.
type Python struct {
	// Path is free of symlinks.
	Path string
	// Version is such as 3.13.1, or 3.13 if the base does not tell more.
	Version string
	// Glibc is such as 2.36, and empty for musl or if the base does not tell.
	Glibc string
	Musl  bool
}

// Minor is such as 3.13.
func (p Python) Minor() string {
	parts := strings.Split(p.Version, ".")
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// Tag is such as 313, as in the names of wheels and extension modules.
func (p Python) Tag() string { return strings.ReplaceAll(p.Minor(), ".", "") }

var (
	pythonFile = regexp.MustCompile(`^(?:lib)?python(3\.\d+)(?:\.so[.\d]*)?$`)
	// Elsewhere, it is a compiler's copy.
	glibcFile    = regexp.MustCompile(`^(/usr)?/lib(64)?(/[^/]+)?/libc(\.so\.6|-2\.\d+\.so)$`)
	glibcRelease = regexp.MustCompile(`release version (2\.\d+)`)
)

// PythonOf returns the minor version of the interpreter, or of its library, that has the path. It is empty for any other file.
func PythonOf(name string) string {
	if match := pythonFile.FindStringSubmatch(path.Base(name)); match != nil {
		return match[1]
	}
	return ""
}

// Versions are those that decide which wheels suit a base: its glibc's under Glibc, and each Python's under its minor version.
type Versions map[string]string

// Read learns from a file of the base, if it is one that tells.
func (v Versions) Read(name string, content io.Reader) error {
	const maxBytes = 128 << 20
	key, pattern := Glibc, glibcRelease
	if minor := PythonOf(name); minor != "" {
		key, pattern = minor, regexp.MustCompile(`(`+regexp.QuoteMeta(minor)+`\.\d+)(?:(?:a|b|rc)\d+)?\+?\x00`)
	} else if !glibcFile.MatchString(name) {
		return nil
	}
	binary, err := io.ReadAll(io.LimitReader(content, maxBytes))
	if match := pattern.FindSubmatch(binary); match != nil && v[key] == "" {
		v[key] = string(match[1])
	}
	return err
}
