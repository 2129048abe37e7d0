package python

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
)

// pylock is a pylock.toml. A package keeps every key, since it is written again.
type pylock struct {
	Version   string           `toml:"lock-version"`
	CreatedBy string           `toml:"created-by"`
	Packages  []map[string]any `toml:"packages"`
}

var (
	uvNoWheel = regexp.MustCompile("`([\\w.-]+)[^`]*` can't be installed because")
	// devExtra is the name of an extra that stands for a development group.
	devExtra = regexp.MustCompile(`^(dev|test|lint|doc|typ)`)
)

func (i *Installer) planUV(ctx context.Context) (plan, error) {
	p := i.Project
	locked, err := monorepo.ReadUVLock(p.Root())
	if err != nil {
		return plan{}, problem.New(problem.Local, "image.dependencies is uv, and its lockfile cannot be read: %w", err).
			Hint("run `uv sync`, and make that `setup:` in %s", project.ConfigName)
	}
	if requires := monorepo.RequiresPython(p.Dir); !monorepo.AllowsPython(requires, i.Python.Version) {
		return plan{}, problem.New(problem.Local, "the project requires Python %s, but the base image has %s", requires, i.Python.Version).
			Hint("set image.base to an image with such a Python, or change requires-python in %s", monorepo.Pyproject)
	}
	lock, err := i.exportLock(ctx)
	if err != nil {
		return plan{}, err
	}
	result := planOfLock(locked, p)
	for _, entry := range lock.Packages {
		result.adopt(entry, p.Root())
	}
	text, err := toml.Marshal(lock)
	result.inputs = string(text)
	result.fetch = func(ctx context.Context, staging string) ([]string, error) { return i.runUV(ctx, staging, text) }
	return result, err
}

// exportLock has uv say what the project needs, on any platform and without its groups.
func (i *Installer) exportLock(ctx context.Context) (lock pylock, err error) {
	p := i.Project
	argv := []string{"uv", "export", "--locked", "--format=pylock.toml", "--no-default-groups", "--color=never", "--project", p.Dir}
	if i.dev != nil {
		// Or uv would download the Python that .python-version names.
		argv = append(argv, "--python", i.dev.dir)
	}
	var exported bytes.Buffer
	output, err := i.Run(ctx, install.Command{
		Argv: argv, Dir: p.Root(), Stdout: &exported, Hint: "run `uv sync`, as the lockfile may be out of date; oc needs uv 0.7 or later",
	})
	if err != nil && strings.Contains(output, "needs to be updated") {
		return lock, problem.New(problem.Local, "%s is out of date with %s, or with uv's settings", monorepo.UVLock, monorepo.Pyproject).
			Hint("run `uv sync`, and commit the lockfile")
	} else if err != nil {
		return lock, err
	}
	return lock, toml.Unmarshal(exported.Bytes(), &lock)
}

func planOfLock(locked []monorepo.UVPackage, p *project.Project) plan {
	result := plan{locals: map[string]origin{}, pins: map[string][]string{}}
	var otherwiseWanted []monorepo.UVDependency
	for _, entry := range locked {
		result.declared = append(result.declared, requirement{name: entry.Name})
		result.pins[entry.Name] = append(result.pins[entry.Name], entry.Version)
		otherwiseWanted = append(otherwiseWanted, entry.Dependencies...)
		for _, group := range entry.Groups {
			otherwiseWanted = append(otherwiseWanted, group...)
		}
		for extra, dependencies := range entry.Extras {
			if entry.Folder(p.Root()) != p.Dir || devExtra.MatchString(extra) {
				otherwiseWanted = append(otherwiseWanted, dependencies...)
				continue
			}
			for _, dependency := range dependencies {
				result.optional = append(result.optional, dependency.Name)
			}
		}
	}
	result.optional = slices.DeleteFunc(result.optional, func(name string) bool { return slices.Contains(otherwiseWanted, monorepo.UVDependency{Name: name}) })
	return result
}

// adopt makes a package of a pylock, whose paths start at root, fit to be installed from another folder.
func (p *plan) adopt(entry map[string]any, root string) {
	text := func(table any, key string) string {
		fields, _ := table.(map[string]any)
		value, _ := fields[key].(string)
		return value
	}
	wheels, _ := entry["wheels"].([]any)
	for _, source := range append([]any{entry["directory"], entry["archive"], entry["sdist"]}, wheels...) {
		if name := text(source, "path"); name != "" {
			source.(map[string]any)["path"] = from(root, name)
		}
	}
	archive := cmp.Or(text(entry["archive"], "path"), text(entry["archive"], "url"))
	if entry["directory"] == nil && entry["vcs"] == nil && (archive == "" || isWheel(archive)) {
		return
	}
	name, source := text(entry, "name"), origin{commit: text(entry["vcs"], "commit-id")}
	if folder := text(entry["directory"], "path"); folder != "" {
		source.folder = fsutil.RealPath(folder)
	}
	p.locals[name] = source
	for _, key := range []string{"directory", "vcs", "version"} {
		delete(entry, key)
	}
	entry["archive"] = map[string]any{"path": standIn{name: name, version: "0"}.filename(), "hashes": map[string]any{}}
}

func (i *Installer) runUV(ctx context.Context, staging string, lock []byte) ([]string, error) {
	lockfile, prefix := filepath.Join(staging, "pylock.toml"), filepath.Join(staging, "prefix")
	err := os.WriteFile(lockfile, lock, 0o600)
	for name := range i.locals {
		err = cmp.Or(err, standIn{name: name, version: "0"}.write(staging))
	}
	if err != nil {
		return nil, err
	}
	// In the project's folder, uv finds the settings and credentials of its indexes.
	output, err := i.Run(ctx, install.Command{
		Argv: []string{
			"uv", "pip", "install", "--requirement", lockfile, "--prefix", prefix, "--only-binary=:all:", "--link-mode=copy", "--color=never",
			"--python-version", i.Python.Version, "--python-platform", i.uvPlatform(),
		},
		Name: "uv pip install", Dir: i.Project.Root(), Hint: "fix what uv reports",
	})
	if match := uvNoWheel.FindStringSubmatch(output); err != nil && match != nil {
		return nil, i.noWheel(match[1])
	} else if err != nil {
		return nil, err
	}
	return sitesIn(prefix, "*"), nil
}

// uvPlatform is the newest that uv has a name for, and the base can run.
func (i *Installer) uvPlatform() string {
	level := min(i.venv.glibc(), 40)
	switch {
	case i.Python.Musl:
		return i.machine() + "-unknown-linux-musl"
	case level < 28:
		level = oldestGlibc
	case level < 31:
		level = 28
	}
	return fmt.Sprintf("%s-manylinux_2_%d", i.machine(), level)
}

func (i *Installer) machine() string {
	return map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[i.Platform.Arch]
}
