package starter

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

type packageJSON struct {
	Version, Main, PackageManager          string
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
	manager := g.nodePackages(dir, manifest)
	if manifest.Scripts["build"] != "" {
		g.Build = manager + " run build"
	}
	g.nodeCommand(dir, manifest)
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
func (g *guess) nodePackages(dir folder, manifest packageJSON) string {
	manager, _, _ := strings.Cut(manifest.PackageManager, "@")
	switch {
	case dir.has("package-lock.json"):
		g.Setup = "npm ci"
		return "npm"
	case dir.has("pnpm-lock.yaml"):
		manager, g.Setup = "pnpm", "pnpm install --frozen-lockfile"
	case strings.Contains(g.read(dir, "yarn.lock", "setup"), "\n__metadata:"):
		// Plain node cannot find what Yarn 2 and later install by default.
		manager, g.Setup = "yarn", "yarn install --immutable"
		if !strings.Contains(g.read(dir, ".yarnrc.yml", "command"), "node-modules") {
			g.doubt("command", "node needs a node_modules folder; set `nodeLinker: node-modules` in .yarnrc.yml")
		}
	case dir.has("yarn.lock"):
		manager, g.Setup = "yarn", "yarn install --frozen-lockfile"
	case len(manifest.Dependencies)+len(manifest.DevDependencies) == 0:
		return "npm"
	case manager == "pnpm" || manager == "yarn":
		g.Setup = manager + " install"
	default:
		g.Setup = "npm install"
		g.doubt("setup", "there is no package-lock.json; run `npm install` once, and change this to `npm ci`")
		return "npm"
	}
	g.Image.Dependencies = project.DependenciesNone
	g.doubt("image.dependencies", "the image gets node_modules as %s fills it here; with native packages, build on the image's platform", manager)
	return manager
}
