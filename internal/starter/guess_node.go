package starter

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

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

// nodeCommand starts node itself rather than `npm start`, which needs npm and a shell in the image.
func (g *guess) nodeCommand(dir folder, manifest packageJSON) {
	start := manifest.Scripts["start"]
	words, err := shellquote.Split(start)
	plain := err == nil && len(words) > 1 && !strings.ContainsAny(start, "$&|;<>`")
	switch {
	case plain && words[0] == "node":
		g.Command = words
	case plain && words[0] == "tsx" && len(words) == 2 && manifest.Dependencies["tsx"] != "":
		g.Command = []string{"node", "--import", "tsx", words[1]}
	default:
		if entry := g.nodeEntry(dir, manifest); entry != "" {
			g.Command = []string{"node", entry}
			if start != "" {
				g.doubt("command", "the start script %q is more than a call of node, so this is only its likely equivalent", start)
			}
		}
	}
	if g.Build == "" && manifest.uses("typescript") && dir.has("tsconfig.json") && slices.ContainsFunc(g.Command, isJavaScript) {
		g.Build = "node_modules/.bin/tsc"
	}
}

func (g *guess) nodeEntry(dir folder, manifest packageJSON) string {
	// `npm init` writes a main whether or not there is such a file.
	main := path.Clean(manifest.Main)
	if isJavaScript(main) && (dir.has(main) || g.Build != "" && path.Dir(main) != ".") {
		return main
	}
	var patterns []string
	for _, name := range []string{"server", "brain", "main", "index", "app"} {
		for _, extension := range []string{".js", ".[cm]js", ".ts", ".[cm]ts"} {
			patterns = append(patterns, name+extension, "src/"+name+extension)
		}
	}
	entry := g.entry(dir, dir.glob(patterns...), "start script, main, or file such as server.js or src/index.ts")
	if strings.HasSuffix(entry, "ts") {
		return g.compiled(dir, entry)
	}
	return entry
}

// compiled returns where tsc puts a source file. Node runs the source itself if tsc puts it nowhere.
func (g *guess) compiled(dir folder, source string) string {
	option := func(name string) string {
		// tsconfig.json is not JSON: it has comments, often whole options that are switched off.
		match := regexp.MustCompile(`(?m)^(?:[^/\n]|/[^/*\n])*?"` + name + `"\s*:\s*"?([^",}\r\n]+)`).FindStringSubmatch(g.read(dir, "tsconfig.json", "command"))
		if match == nil {
			return ""
		}
		return strings.TrimSpace(match[1])
	}
	if !dir.has("tsconfig.json") || option("noEmit") == "true" {
		g.doubt("command", "nothing compiles %s, so this relies on the type stripping of Node.js 22.18 and later", source)
		return source
	}
	if option("outDir") != "" {
		root := path.Clean(cmp.Or(option("rootDir"), path.Dir(source)))
		source = path.Join(option("outDir"), strings.TrimPrefix(source, root+"/"))
	}
	return strings.TrimSuffix(source, "ts") + "js"
}

func isJavaScript(name string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(name))
}
