package guard

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// maxCodeBytes is how much of one file is searched for imports.
const maxCodeBytes = 32 << 20

// Imports is what came of following them from the command, through the project's own code.
type Imports struct {
	// Followed says that the command names a file of JavaScript or TypeScript.
	Followed bool
	// NeedsPackages says that one which is lost is declared for production, or surely loaded.
	NeedsPackages bool
	Lost          []Lost
}

// Lost is an import that works here, and would not in the image.
type Lost struct {
	// Name is a package's, or a path.
	Name, What, Fix string
	// Fatal says that the brain could not start without it.
	Fatal bool
}

func (i Image) checkImports(warn func(string)) error {
	imports, err := i.FollowImports()
	for _, lost := range imports.Lost {
		if lost.Fatal {
			return problem.New(problem.Local, "%s", lost.What).Hint("%s; to build all the same, list %s under image.allow.dependencies", lost.Fix, lost.Name)
		}
		warn(fmt.Sprintf("%s; %s, or if it is never used there, list %s under image.allow.dependencies", lost.What, lost.Fix, lost.Name))
	}
	return err
}

// FollowImports needs no Findings.
func (i Image) FollowImports() (Imports, error) {
	f := &follower{Image: i, seen: map[string]bool{}}
	f.manifest, _ = monorepo.ReadManifest(i.Project.Dir) // with none, nothing is declared
	f.followNode()
	if i.Python.Path != "" {
		f.followPython()
	}
	return f.Imports, f.err
}

type follower struct {
	Image
	Imports
	manifest monorepo.Manifest
	// seen says of each file that has been read whether the brain surely loads it.
	seen map[string]bool
	err  error
}

// isNews reports whether a file is yet to be read, or was read only as one that the brain may not load.
func (f *follower) isNews(file *tree.Entry, surely bool) bool {
	wasSure, seen := f.seen[file.Path]
	f.seen[file.Path] = wasSure || surely
	return !seen || surely && !wasSure
}

func (f *follower) code(file *tree.Entry) (code []byte) {
	f.err = cmp.Or(f.err, file.Read(func(file *os.File) (err error) {
		code, err = io.ReadAll(io.LimitReader(file, maxCodeBytes))
		return err
	}))
	return code
}

func (f *follower) loseFile(importer, name string, static bool) {
	why, fix := f.whyAbsent(name)
	if !filepath.IsLocal(name) {
		why, fix = "is outside the project", "set image.context to a folder that holds both"
	}
	f.lose(Lost{name, fmt.Sprintf("%s imports %s, which %s", importer, name, why), fix, static})
}

func (f *follower) inImage(name string) *tree.Entry {
	if file := f.appFile(f.resolve(name)); file != nil && file.Mode.IsRegular() {
		return file
	}
	return nil
}

func (f *follower) lose(lost Lost) {
	known := func(other Lost) bool { return other.Name == lost.Name && (other.Fatal || !lost.Fatal) }
	if !f.Project.Image.Allow.Dependencies.Match(lost.Name) && !slices.ContainsFunc(f.Lost, known) {
		f.Lost = append(f.Lost, lost)
	}
}
