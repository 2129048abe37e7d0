package node

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/textfile"
)

// manager is what differs between the package managers.
type manager struct {
	name string
	// settings are the files beside the lockfile that it reads. They may name others.
	settings []string
	// state has patterns for its notes of an install, which differ with its version, the time or the place.
	state []string
	// own is what it keeps beside the lockfile that an image has no use for, or gets from the install.
	own []string
	// copies says that a folder named by "file:" is copied into node_modules, not linked.
	copies bool
	// blocked matches what it says when it declines to run install scripts, and approve is the cure.
	blocked *regexp.Regexp
	approve string

	// adapt adds to the inputs, or changes them.
	adapt func(ctx context.Context, s *site, in *inputs) error
	// install runs it in dir's copy of the site, and returns the packages that it then removed as being for another platform.
	install func(ctx context.Context, s *site, dir string) (dropped []string, err error)
}

// site is a folder with a lockfile, and the package there whose dependencies are wanted.
type site struct {
	install.Request
	manager
	*monorepo.Workspace
	// place is the root's path in the context.
	place string
	focus string
	// uses are the local packages that the focus needs.
	uses               []monorepo.Use
	lockName, lockText string
	// names is lockedNames, once.
	names func() map[string]bool
}

func openSite(r install.Request, name, root, focus string) (s *site, err error) {
	s = &site{Request: r, focus: focus, lockName: monorepo.Lockfile(name, root)}
	if s.lockName == "" {
		names := monorepo.Lockfiles(name)
		return nil, problem.New(problem.Local, "`dependencies: %s` needs a %s, and there is none", name, names[len(names)-1]).
			Hint("run `%s install` to write one, or set image.dependencies to none to pack the files as they are", name)
	}
	var inside bool
	if s.place, inside = r.Project.InContext(root); !inside {
		return nil, r.Outside(s.lockName+" of "+filepath.Base(focus), root)
	}
	if s.lockText, err = textfile.ReadLoose(filepath.Join(root, s.lockName), monorepo.MaxFileBytes); err != nil {
		return nil, err
	}
	if s.Workspace, err = monorepo.ReadWorkspace(root); err != nil {
		return nil, err
	}
	s.names = sync.OnceValue(s.lockedNames)
	switch s.uses = s.Uses(s.starts()...); {
	case name == monorepo.NPM:
		s.manager = npm()
	case name == monorepo.PNPM:
		s.manager = pnpm()
	case monorepo.IsBerry(root):
		s.manager = berry()
	default:
		s.manager = yarnClassic()
	}
	return s, nil
}

// starts are the focus, and the members inside it, which are packed along with it.
func (s *site) starts() []string {
	dirs := []string{s.focus}
	for _, member := range s.Members {
		if strings.HasPrefix(member.Dir, s.focus+"/") {
			dirs = append(dirs, member.Dir)
		}
	}
	return dirs
}

// isMember reports whether the focus is less than the whole workspace.
func (s *site) isMember() bool { return s.focus != s.Root.Dir }

// wants reports whether a local package's own dependencies are to be installed.
func (s *site) wants(dir string) bool {
	return slices.Contains(s.starts(), dir) || slices.ContainsFunc(s.uses, func(use monorepo.Use) bool { return use.Dir == dir })
}

// installs reports whether the package manager installs what a local package depends on, as opposed to just linking it.
func (s *site) installs(use monorepo.Use) bool {
	return s.copies && use.ByFile || s.name == monorepo.NPM && strings.HasPrefix(use.Dir, s.Root.Dir+"/") ||
		slices.ContainsFunc(s.Members, func(member monorepo.Package) bool { return member.Dir == use.Dir })
}

func (s *site) runsScripts() bool {
	return s.Project.Image.InstallScripts != nil && *s.Project.Image.InstallScripts
}

// cpu is the target's, by Node's name.
func cpu(r install.Request) string { return strings.Replace(r.Platform.Arch, "amd64", "x64", 1) }

func (s *site) run(ctx context.Context, dir string, env []string, args ...string) error {
	output, err := s.Run(ctx, install.Command{
		Argv: append([]string{s.name}, args...), Dir: filepath.Join(dir, s.place),
		// Scripts that download a prebuilt addon choose it by these.
		Env:  append(env, "npm_config_platform="+s.Platform.OS, "npm_config_arch="+cpu(s.Request)),
		Hint: "fix what it reports; " + s.refresh(),
	})
	if s.runsScripts() && s.blocked != nil {
		if said := s.blocked.FindString(output); said != "" {
			return problem.New(problem.Local, "image.install_scripts is true, but %s would not run them: %s", s.name, strings.TrimSpace(said)).
				Hint("%s, or set image.install_scripts to false", s.approve)
		}
	}
	return err
}

func (s *site) refresh() string {
	return "if package.json has changed, `" + s.name + " install` brings " + s.lockName + " up to date"
}
