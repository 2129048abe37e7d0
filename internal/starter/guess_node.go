package starter

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

type packageJSON struct {
	Version, Main                          string
	Scripts, Dependencies, DevDependencies map[string]string
}

func (g *guess) fromNode(dir folder) error {
	var manifest packageJSON
	text, err := dir.read("package.json")
	if err == nil {
		err = json.Unmarshal([]byte(cmp.Or(text, "{}")), &manifest)
	}
	if err != nil {
		return problem.New(problem.Local, "cannot read package.json: %w", err).
			Hint("%s, and run `oc runtime init` again", cmp.Or(problem.HintOf(err), "correct it"))
	}
	if project.CheckVersion(manifest.Version) == nil {
		g.Version = manifest.Version
	}
	g.Image.Base = "node:22-slim"
	g.SDK = manifest.sdk()
	root := monorepo.NodeRoot(string(dir))
	manager := g.nodePackages(dir, manifest, root)
	if manifest.Scripts["build"] != "" {
		g.Build = manager + " run build"
	}
	g.nodeCommand(dir, manifest)
	g.nodeSiblings(dir, root, manager)
	return nil
}

func (m packageJSON) sdk() contract.SDK {
	switch {
	case m.uses("@anthropic-ai/claude-agent-sdk"):
		return contract.SDKClaude
	case m.uses("@openai/codex-sdk"):
		return contract.SDKCodex
	case m.uses("@earendil-works/pi-coding-agent"):
		return contract.SDKPi
	}
	return ""
}

func (m packageJSON) uses(name string) bool {
	return m.Dependencies[name]+m.DevDependencies[name] != ""
}

// nodePackages sets how packages are installed, and returns the package manager.
func (g *guess) nodePackages(dir folder, manifest packageJSON, root string) string {
	manager := cmp.Or(monorepo.NodeManager(root), monorepo.NPM)
	isMember, locked := root != string(dir), monorepo.Lockfile(manager, root) != ""
	if !locked && !isMember && len(manifest.Dependencies)+len(manifest.DevDependencies) == 0 {
		return manager
	}
	g.Setup = inFolder(dir, root, installCommand(root, manager))
	// With its own lockfile, npm is the default.
	if manager != monorepo.NPM || isMember || !locked {
		g.Image.Dependencies = project.Dependencies(manager)
	}
	if manager == monorepo.NPM && !locked {
		g.doubt("setup", "there is no package-lock.json; run `npm install` once, and change this to `npm ci`")
	}
	return manager
}

func installCommand(root, usual string) string {
	switch manager := cmp.Or(monorepo.NodeManager(root), usual); {
	case monorepo.Lockfile(manager, root) == "":
		return manager + " install"
	case manager == monorepo.NPM:
		return "npm ci"
	case manager == monorepo.Yarn && monorepo.IsBerry(root):
		return "yarn install --immutable"
	default:
		return manager + " install --frozen-lockfile"
	}
}

// nodeSiblings has the local packages that the project uses built before it, and those outside its workspace installed and packed too.
func (g *guess) nodeSiblings(dir folder, root, manager string) {
	workspace, err := monorepo.ReadWorkspace(root)
	if err != nil {
		g.doubt("build", "this was guessed without the workspace, which cannot be read: %q", err)
		return
	}
	var setups, builds []string
	for _, use := range workspace.Uses(string(dir)) {
		if fsutil.Within(use.Dir, string(dir)) {
			continue
		}
		// pnpm and Yarn install what a package that they copy needs.
		if !fsutil.Within(use.Dir, root) && (!use.ByFile || manager == monorepo.NPM || use.HasScript("build")) && len(use.Dependencies)+len(use.DevDependencies) > 0 {
			setups = append(setups, inFolder(dir, use.Dir, installCommand(use.Dir, manager)))
		}
		if use.HasScript("build") {
			builds = append(builds, inFolder(dir, use.Dir, manager+" run build"))
		}
		g.widenContext(dir, root, use.Dir)
	}
	g.Setup = strings.TrimSuffix(strings.Join(append(setups, g.Setup), " && "), " && ")
	g.Build = strings.TrimSuffix(strings.Join(append(builds, g.Build), " && "), " && ")
}

// inFolder makes a command of the project in dir that runs in another folder.
func inFolder(dir folder, other, command string) string {
	if other == string(dir) {
		return command
	}
	relative, _ := filepath.Rel(string(dir), other) // both are absolute
	return "(cd " + shellquote.Join(relative) + " && " + command + ")"
}
