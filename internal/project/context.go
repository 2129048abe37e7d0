package project

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// Root is the folder with the project's lockfile: its own, or its workspace's.
func (p *Project) Root() string { return cmp.Or(p.root, p.Dir) }

// Context is the folder that becomes /app. It holds Dir, or is Dir.
func (p *Project) Context() string { return cmp.Or(p.context, p.Dir) }

// InContext gives a path of this machine from Context, and says whether it is in there.
func (p *Project) InContext(name string) (relative string, ok bool) {
	relative, err := filepath.Rel(p.Context(), name)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Place is Dir's path from Context.
func (p *Project) Place() string {
	place, _ := p.InContext(p.Dir)
	return place
}

// WorkDir is Dir's path in the image.
func (p *Project) WorkDir() string { return path.Join(AppDir, p.Place()) }

// InstalledBy returns a project that has no image.context as it would be with that image.dependencies.
func (p Project) InstalledBy(manager Dependencies) *Project {
	p.Image.Dependencies, p.context = manager, p.root
	return &p
}

// Manager names the package manager that the project's files point to, whatever image.dependencies says.
func (p *Project) Manager() Dependencies {
	switch {
	case p.isNode():
		return Dependencies(cmp.Or(monorepo.NodeManager(p.Root()), string(DependenciesNone)))
	case exists(p.Root(), monorepo.UVLock):
		return DependenciesUV
	case exists(p.Dir, RequirementsName):
		return DependenciesPip
	}
	return DependenciesNone
}

// isNode allows for a Python project that keeps a package.json for its tools.
func (p *Project) isNode() bool {
	return exists(p.Dir, monorepo.ManifestName) && !strings.HasPrefix(path.Base(p.Command[0]), "python")
}

// Siblings are the folders outside Dir of the local packages that the project uses.
func (p *Project) Siblings() []string {
	folders := monorepo.UVSiblings(p.Root(), p.Dir)
	if workspace, err := monorepo.ReadWorkspace(p.Root()); err == nil {
		for _, use := range workspace.Uses(p.Dir) {
			folders = append(folders, fsutil.RealPath(use.Dir))
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool { return fsutil.Within(folder, p.Dir) })
}

// locate finds Root and Context, and the default of image.dependencies.
func (p *Project) locate(file *yamlfile.File) error {
	switch manager := p.Image.Dependencies; {
	case manager == DependenciesPip:
		p.root = p.Dir
	case manager == DependenciesUV || !manager.IsNode() && !p.isNode():
		p.root = monorepo.UVRoot(p.Dir)
	default:
		p.root = monorepo.NodeRoot(p.Dir)
	}
	if p.Unstated = p.Image.Dependencies == ""; p.Unstated {
		p.Image.Dependencies = DependenciesNone
		// Any other default would change the digest of a project that an earlier oc built.
		if monorepo.Lockfile(monorepo.NPM, p.Dir) != "" {
			p.Image.Dependencies = DependenciesNPM
		} else if p.Image.Context != "" {
			p.Image.Dependencies = p.Manager()
		}
	}
	if p.Image.Context == "" {
		if p.Image.Dependencies != DependenciesNone {
			p.context = p.root
		}
		return nil
	}
	if p.context = p.Image.Context; !filepath.IsAbs(p.context) {
		p.context = filepath.Join(p.Dir, p.context)
	}
	p.context = fsutil.RealPath(p.context)
	if _, inside := p.InContext(p.Dir); !inside {
		return file.Errorf("image.context", "image.context must be a folder above the project, and %.80q is not", p.Image.Context).
			Hint("name the folder that holds both the project and what it uses, such as .. or ../..")
	}
	if _, inside := p.InContext(p.root); !inside && p.Image.Dependencies != DependenciesNone {
		return file.Errorf("image.context", "image.context leaves out the workspace's root, %s", p.root).Hint("remove the line, and that root is used")
	}
	return nil
}
