package node

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

const berrySettings = ".yarnrc.yml"

func yarnClassic() manager {
	return manager{
		name: monorepo.Yarn, settings: []string{".npmrc", ".yarnrc", ".yarnclean"}, state: []string{"node_modules/.yarn-integrity"},
		own: []string{".yarn", ".yarnrc"}, copies: true,
		adapt: func(_ context.Context, s *site, in *inputs) error {
			s.focusManifests(in)
			return nil
		},
		install: installYarnClassic,
	}
}

func berry() manager {
	return manager{
		name: monorepo.Yarn, settings: []string{berrySettings, ".env.yarn"}, state: []string{"node_modules/.yarn-state.yml", ".yarn/cache/.gitignore"},
		own: []string{".yarn", berrySettings, project.PnPName, project.PnPLoaderName, pnpData}, copies: true,
		blocked: regexp.MustCompile(`\S+ lists build scripts, but all build scripts have been disabled`),
		approve: "set enableScripts in " + berrySettings + ", or `built` for each under dependenciesMeta in package.json",
		adapt:   adaptBerry, install: installBerry,
	}
}

// focusManifests leaves only what the image needs. Yarn 1 cannot install a part of
// a workspace, and Yarn 3 can do that, or leave out devDependencies, only with a plugin.
func (s *site) focusManifests(in *inputs) {
	for _, local := range append([]monorepo.Package{s.Root}, s.Members...) {
		editManifest(in, local.Dir, func(fields map[string]json.RawMessage) {
			delete(fields, "devDependencies")
			for section, listed := range map[string]map[string]string{"dependencies": local.Dependencies, "optionalDependencies": local.OptionalDependencies} {
				listed = maps.Clone(listed)
				maps.DeleteFunc(listed, func(name, address string) bool {
					// Every member can import the root's packages.
					_, isLocal := s.Resolve(local.Dir, name, address)
					return !s.wants(local.Dir) && (local.Dir != s.Root.Dir || isLocal)
				})
				if delete(fields, section); len(listed) > 0 {
					fields[section], _ = json.Marshal(listed) // strings always encode
				}
			}
		})
	}
}

// installYarnClassic takes the packages of every platform, since Yarn 1 cannot be told of another.
func installYarnClassic(ctx context.Context, s *site, dir string) ([]string, error) {
	args := []string{"install", "--production", "--ignore-platform", "--prefer-offline", "--non-interactive", "--no-progress"}
	if err := cmp.Or(s.run(ctx, dir, nil, append(args, "--ignore-scripts")...), s.checkStillLocked(dir)); err != nil {
		return nil, err
	}
	if s.runsScripts() {
		if err := s.run(ctx, dir, nil, append(args, "--force")...); err != nil {
			return nil, err
		}
	}
	return s.dropOtherPlatforms(ctx, dir)
}

func adaptBerry(_ context.Context, s *site, in *inputs) error {
	if s.Project.Command[0] == monorepo.Yarn {
		return problem.New(problem.Local, "the command starts with yarn, whose settings and state are no part of an image").
			Hint("start it with node, as in [node, server.js]; oc gives that the packages as `yarn node` does")
	}
	s.focusManifests(in)
	return s.editSettings(in, berrySettings, map[string]any{"supportedArchitectures": s.architectures()})
}

// hasESMLoader goes by the project's own install, where a development package may be what made Yarn write one.
func (s *site) hasESMLoader() bool {
	_, err := os.Stat(filepath.Join(s.Root.Dir, project.PnPLoaderName))
	return err == nil
}

func installBerry(ctx context.Context, s *site, dir string) ([]string, error) {
	root := filepath.Join(dir, s.place)
	// As variables, these count over the caller's too.
	env := []string{
		"YARN_ENABLE_GLOBAL_CACHE=false", "YARN_CACHE_FOLDER=" + filepath.Join(root, pnpCache), "YARN_PNP_UNPLUGGED_FOLDER=" + filepath.Join(root, pnpUnplugged),
		"YARN_ENABLE_IMMUTABLE_INSTALLS=false", "YARN_ENABLE_IMMUTABLE_CACHE=false", "YARN_NM_MODE=classic",
		"YARN_ENABLE_COLORS=false", "YARN_ENABLE_HYPERLINKS=false", "YARN_ENABLE_TELEMETRY=false",
	}
	if s.hasESMLoader() {
		env = append(env, "YARN_PNP_ENABLE_ESM_LOADER=true")
	}
	if err := cmp.Or(s.run(ctx, dir, env, "install", "--mode=skip-build"), s.checkStillLocked(dir)); err != nil {
		return nil, err
	}
	if s.runsScripts() {
		if err := s.run(ctx, dir, env, "install"); err != nil {
			return nil, err
		}
	}
	if err := removeAll(root, unusedArchives(root)); err != nil {
		return nil, err
	}
	return s.dropOtherPlatforms(ctx, dir)
}

// lockedAddress matches the line that pins a package, in either kind of yarn.lock.
var lockedAddress = regexp.MustCompile(`(?m)^ +resol(?:ved|ution:) "?([^"\n]+)`)

// checkStillLocked stands in for --frozen-lockfile, which Yarn 1 does not hold a workspace to,
// and which later ones would fail for the packages that were left out.
func (s *site) checkStillLocked(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, s.place, s.lockName))
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, match := range lockedAddress.FindAllStringSubmatch(s.lockText, -1) {
		known[match[1]] = true
	}
	for _, match := range lockedAddress.FindAllStringSubmatch(string(text), -1) {
		// A local folder is pinned by its content, which Yarn looks at anew each time.
		if address := match[1]; !known[address] && !slices.ContainsFunc([]string{"@file:", "@workspace:"}, func(local string) bool { return strings.Contains(address, local) }) {
			if !strings.Contains(address, "@npm:") {
				address = path.Base(address)
			}
			return problem.New(problem.Local, "%s is out of date: it does not pin %s", s.lockName, address).Hint("%s", s.refresh())
		}
	}
	return nil
}
