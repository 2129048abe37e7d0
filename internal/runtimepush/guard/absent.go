package guard

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

func (i Image) holds(name string) bool { return name == "." || i.Files.Holds(name) }

// onDisk is nil unless the context has something at a path.
func (i Image) onDisk(name string) fs.FileInfo {
	info, _ := os.Stat(filepath.Join(i.Project.Context(), name)) // what cannot be examined could not be packed either
	return info
}

// whyAbsent explains a path that the image lacks, in words that follow the path.
func (i Image) whyAbsent(name string) (why, fix string) {
	if i.onDisk(name) == nil {
		return "does not exist", "correct `command:`, or have `build:` make the file"
	}
	_, dependency := tree.PackageOf(name)
	if dependency && i.Project.Image.Dependencies != project.DependenciesNone {
		return "is not among the production dependencies", "move its package from the development dependencies to the others"
	}
	rules, folder, inner := i.Source.RulesFor(name)
	if rules == nil {
		return "is outside the project and the local packages that it depends on", "depend on the package that holds it, or put a symlink to it in the project"
	}
	file := cmp.Or(rules.File, project.IgnoreName)
	if folder != i.Project.Place() {
		file = path.Join(folder, file)
	}
	switch verdict := rules.Lookup(inner); {
	case verdict.ByDefault:
		return "is ignored, as all of .git, .env* and .npmrc are by default", fmt.Sprintf("rename it, or name that part of its path in a \"!\" line of %s", file)
	case verdict.ByRule:
		fix = fmt.Sprintf("add the line !%s to the end of %s", inner, file)
		if parent := path.Dir(inner); rules.Excludes(parent) {
			fix += ", or !" + parent + " for the files beside it too"
		}
		return fmt.Sprintf("is ignored, by the line %s of %s", rules.Culprit(inner), file), fix
	}
	return "is not packed", fmt.Sprintf("move it out of what oc keeps from an image, such as the skills, or see that %s leaves some of it in", file)
}
