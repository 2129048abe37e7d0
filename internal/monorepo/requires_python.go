package monorepo

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// RequiresPython returns the requires-python of the pyproject.toml in dir, if it has one.
func RequiresPython(dir string) string {
	var file struct {
		Project struct {
			Requires string `toml:"requires-python"`
		}
	}
	_ = readTOML(filepath.Join(dir, Pyproject), &file) // the package manager reports a broken one
	return file.Project.Requires
}

var versionClause = regexp.MustCompile(`(===?|~=|!=|<=?|>=?)\s*(\d+(?:\.\d+)*)(\.\*)?`)

// AllowsPython reports whether a requires-python lets in a version such as 3.13.1, or some release of one such as 3.13.
func AllowsPython(requires, version string) bool {
	const mostPatches = 30
	if strings.Count(version, ".") == 1 {
		for patch := range mostPatches {
			if AllowsPython(requires, version+"."+strconv.Itoa(patch)) {
				return true
			}
		}
		return false
	}
	have := numbers(version)
	for _, clause := range versionClause.FindAllStringSubmatch(requires, -1) {
		operator, bound, given := clause[1], numbers(clause[2]), min(3, strings.Count(clause[2], ".")+1)
		order := slices.Compare(have[:], bound[:])
		equal := order == 0 || clause[3] != "" && slices.Equal(have[:given], bound[:given])
		if !map[string]bool{
			"==": equal, "===": equal, "!=": !equal, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
			"~=": order >= 0 && slices.Equal(have[:given-1], bound[:given-1]),
		}[operator] {
			return false
		}
	}
	return true
}

func numbers(version string) (parts [3]int) {
	for i, part := range strings.Split(version, ".") {
		if i < len(parts) {
			parts[i], _ = strconv.Atoi(part) // one that is too large is taken for the largest
		}
	}
	return parts
}
