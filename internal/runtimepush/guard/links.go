package guard

import (
	"fmt"
	"io/fs"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

const symlinkOverride = "; to skip this check, list it under image.allow.symlinks"

func (i Image) checkSymlinks() error {
	var found []string
	for _, entry := range i.Escaping() {
		found = append(found, fmt.Sprintf("%s is a symlink to %s, which is outside the project", entry.Path, entry.Link))
	}
	if len(found) == 0 {
		return i.checkTargets()
	}
	return refuse(found, "copy the target into the project, set image.context to a folder that holds both, or list the link in %s; "+
		"if the base image has the target, list the link under image.allow.symlinks", i.ignoreFile())
}

// Escaping lists the links that leave the context, and may not.
func (i Image) Escaping() (links tree.Entries) {
	for _, entry := range i.Files {
		if entry.Escapes && !i.allowed(i.Project.Image.Allow.Symlinks, entry.Path) {
			links = append(links, entry)
		}
	}
	return links
}

// checkTargets refuses a link that leads somewhere here, and would lead nowhere in the image.
// A package manager links to every member of a workspace, so of its links only those that are needed count.
func (i Image) checkTargets() error {
	for _, folder := range i.Source.Needs {
		if !i.holds(folder) && !i.allowed(i.Project.Image.Allow.Symlinks, folder) {
			why, fix := i.whyAbsent(folder)
			return problem.New(problem.Local, "the local package %s %s", folder, why).Hint("%s", fix+symlinkOverride)
		}
	}
	for _, entry := range i.Source.Entries {
		if entry.Mode.Type() != fs.ModeSymlink || i.allowed(i.Project.Image.Allow.Symlinks, entry.Path) {
			continue
		}
		target, ours := inApp(i.resolve(project.AppDir + "/" + entry.Path))
		if _, dependency := tree.PackageOf(entry.Path); ours && !dependency && !i.holds(target) && i.onDisk(target) != nil {
			why, fix := i.whyAbsent(target)
			return problem.New(problem.Local, "%s is a symlink to %s, which %s", entry.Path, target, why).
				Hint("%s, or list the link in %s%s", fix, i.ignoreFile(), symlinkOverride)
		}
	}
	return nil
}
