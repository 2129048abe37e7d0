// Package python is the deps.Installer for uv and pip. The tool chooses and unpacks the wheels for
// the image's platform, and this package lays them out as the .venv that the project runs from.
package python

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Installer is one project on one platform.
type Installer struct {
	install.Request
	plan
	venv venv
	// dev is nil if the project has no .venv.
	dev   *environment
	needs []string
}

// plan is what a package manager's files ask for.
type plan struct {
	// inputs has all that decides the install, but for the platform.
	inputs string
	// fetch installs in staging, and returns the folders that hold the dist-info folders.
	fetch func(ctx context.Context, staging string) (sites []string, err error)
	// locals has the packages that are built on this machine, by name.
	locals map[string]origin
	// declared are the project's requirements, on any platform and for development too.
	declared []requirement
	// pins has the exact versions that the project gives a package, on any platform.
	pins map[string][]string
	// optional has the packages that only an extra of the project asks for.
	optional []string
}

// origin is where a package that is on no index comes from.
type origin struct {
	// folder is set for a path, and commit may be for a repository.
	folder, commit string
}

// outcome is what Install has to tell Files.
type outcome struct {
	// Locals are those of the plan that the image's platform needs.
	Locals []string
	// Tainted are the files that are not as their RECORD says. uv links a .venv
	// to its cache, so an edit there reaches every later install.
	Tainted []string
}

const outcomeName = "outcome.json"

// New reads what the project asks for, and what its .venv holds.
func New(ctx context.Context, r install.Request) (_ *Installer, err error) {
	p := r.Project
	if path.Base(p.Command[0]) == "uv" && slices.Contains(p.Command, "run") && !p.Image.Allow.Entrypoint {
		return nil, problem.New(problem.Local, "the command starts with `uv run`, which would install packages when the image starts").
			Hint("drop `uv run`, as in `command: [python, server.py]`: .venv/bin is first on PATH, under dev and in the image")
	}
	if r.Python.Path == "" {
		base, _ := p.BaseImage() // the build has found it
		return nil, problem.New(problem.Local, "image.dependencies is %s, but the base image %s has no Python 3 on its PATH", p.Image.Dependencies, base).
			Hint("set image.base to one that has, such as %s", project.PythonBase(p.Dir, p.Root()))
	}
	root, _ := p.InContext(p.Root())
	i := &Installer{Request: r, venv: venv{dir: path.Join(root, project.VenvName), python: r.Python}}
	if i.dev, err = i.venv.read(filepath.Join(p.Root(), project.VenvName)); err != nil {
		return nil, err
	}
	if p.Image.Dependencies == project.DependenciesUV {
		i.plan, err = i.planUV(ctx)
	} else {
		i.plan, err = i.planPip()
	}
	return i, err
}

// Key changes when the installed files may.
func (i *Installer) Key() (string, error) {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, i.Project.Image.Dependencies, i.Platform, i.venv, i.inputs))), nil
}

// Install fills an empty folder.
func (i *Installer) Install(ctx context.Context, dir string) error {
	staging, err := os.MkdirTemp(dir, "staging-")
	if err != nil {
		return err
	}
	sites, err := i.fetch(ctx, staging)
	if err != nil {
		return err
	}
	fetched, err := i.venv.distributions(sites...)
	if err != nil {
		return err
	}
	result, err := i.venv.create(ctx, dir, fetched)
	if err != nil {
		return err
	}
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, outcomeName), text, 0o600); err != nil {
		return err
	}
	return fsutil.RemoveAll(staging)
}

// Files lists the image's .venv, and notes how the project's own differs.
func (i *Installer) Files(ctx context.Context, dir string, drift *install.Drift) (tree.Entries, error) {
	c := comparison{Installer: i, drift: drift}
	text, err := os.ReadFile(filepath.Join(dir, outcomeName))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &c.outcome); err != nil {
		return nil, err
	}
	if c.clean, err = i.venv.distributions(filepath.Join(dir, i.venv.site())); err != nil {
		return nil, err
	}
	listed, err := tree.Walk(ctx, dir, tree.Rules{Start: i.venv.dir})
	if err != nil {
		return nil, err
	}
	for _, entry := range listed.Entries {
		entry.Escapes = false // the only links are to the base's interpreter
	}
	c.warnOfFloating()
	if i.dev == nil && len(c.Locals) > 0 {
		return nil, i.notBuilt(phrase.Some(c.Locals))
	} else if i.dev == nil {
		drift.Notices = append(drift.Notices, "there is no .venv, so the image's packages are not compared with those that dev runs")
		return listed.Entries, nil
	}
	return listed.Entries, c.run(ctx)
}

// Needs lists the folders that the image's .venv imports from.
func (i *Installer) Needs() []string { return i.needs }

// Replaces keeps out this machine's environments, bytecode and tools' caches.
func (i *Installer) Replaces() tree.Rules {
	return tree.Rules{Omit: []string{i.venv.dir}, OmitNames: []string{project.VenvName, bytecode, ".mypy_cache", ".pytest_cache", ".ruff_cache"}}
}

// sync is the advice for a .venv that is behind what the project asks for.
func (i *Installer) sync() string {
	if i.Project.Image.Dependencies == project.DependenciesUV {
		return "run `uv sync`"
	}
	// Without --use-pep517, an older pip leaves no record of a package that has a setup.py.
	return "run `python3 -m venv .venv && .venv/bin/pip install --use-pep517 -r " + project.RequirementsName + "`"
}

func (i *Installer) notBuilt(name string) error {
	return problem.New(problem.Local, "%s is built on this machine, so the image takes it from .venv, which does not have it", name).
		Hint("%s, and make that `setup:` in %s", i.sync(), project.ConfigName)
}

func (i *Installer) noWheel(name string) *problem.Error {
	library := "musl"
	if !i.Python.Musl {
		library = fmt.Sprintf("glibc 2.%d", i.venv.glibc())
	}
	return problem.New(problem.Local, "found no wheel of %s for Python %s on %s/%s (%s)", name, i.Python.Minor(), i.Platform.OS, i.Platform.Arch, library).
		Hint("use a version of it that has one, or another image.base; or build one for that platform, with `pip wheel`, and depend on that file")
}
