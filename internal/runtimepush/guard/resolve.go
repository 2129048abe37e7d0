package guard

import (
	"path"
	"strings"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Programs maps the absolute path of each executable in a base image to "",
// and that of each symlink to its target.
type Programs map[string]string

// maxLinks is where Linux gives up on a chain of symlinks.
const maxLinks = 40

// resolve follows the symlinks in a path, as the kernel would from the working
// folder in the image. The result need not exist, and is empty for a loop.
func (i Image) resolve(name string) string {
	resolved := i.Project.WorkDir()
	for pending, links := name, 0; pending != ""; {
		if path.IsAbs(pending) {
			resolved = "/"
		}
		var part string
		part, pending, _ = strings.Cut(strings.TrimLeft(pending, "/"), "/")
		pending = strings.TrimLeft(pending, "/")
		next := path.Join(resolved, part)
		target := i.BaseFiles[next]
		if entry := i.appFile(next); entry != nil {
			target = entry.Link
		}
		if target == "" {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return ""
		}
		pending = target + "/" + pending
	}
	return resolved
}

// inApp turns a resolved path into one relative to /app.
func inApp(resolved string) (string, bool) { return strings.CutPrefix(resolved, project.AppDir+"/") }

func (i Image) appFile(resolved string) *tree.Entry {
	if name, ok := inApp(resolved); ok {
		return i.Files.Find(name)
	}
	return nil
}

// runnable reports whether a path leads to an executable file.
func (i Image) runnable(name string) bool {
	resolved := i.resolve(name)
	if entry := i.appFile(resolved); entry != nil {
		return entry.Executable()
	}
	_, inBase := i.BaseFiles[resolved]
	return inBase
}

// lookPath finds a program as exec would.
func (i Image) lookPath(program string) (string, bool) {
	if strings.Contains(program, "/") {
		return program, i.runnable(program)
	}
	for folder := range strings.SplitSeq(i.Path, ":") {
		if candidate := path.Join(folder, program); i.runnable(candidate) {
			return candidate, true
		}
	}
	return "", false
}
