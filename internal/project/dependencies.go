package project

import (
	"maps"
	"net/url"
	"path"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
)

// Dependencies says where an image's packages come from.
type Dependencies string

// With DependenciesNone, the project is packed as it is.
const (
	DependenciesNPM  Dependencies = monorepo.NPM
	DependenciesPNPM Dependencies = monorepo.PNPM
	DependenciesYarn Dependencies = monorepo.Yarn
	DependenciesUV   Dependencies = "uv"
	DependenciesPip  Dependencies = "pip"
	DependenciesNone Dependencies = "none"
)

// IsNode reports whether it is one of Node's package managers.
func (d Dependencies) IsNode() bool { return monorepo.Lockfiles(string(d)) != nil }

// IsPython reports whether it is one of Python's.
func (d Dependencies) IsPython() bool { return d == DependenciesUV || d == DependenciesPip }

// RequirementsName is what pip installs from. The others are in a project's
// Root: Python's virtual environment, and the resolvers of Yarn's Plug'n'Play.
const (
	RequirementsName = "requirements.txt"
	VenvName         = ".venv"
	PnPName          = ".pnp.cjs"
	PnPLoaderName    = ".pnp.loader.mjs"
)

// Activate returns variables to which it has added what lets a command find the
// project's packages, as `uv run` and `yarn node` do. at is where Context is for
// the command, and has says whether there is a file at a path from there.
func (p *Project) Activate(variables map[string]string, at string, has func(name string) bool) map[string]string {
	variables = maps.Clone(variables)
	root, _ := p.InContext(p.Root())
	switch manager := p.Image.Dependencies; {
	case manager.IsPython():
		variables["PATH"] = strings.TrimSuffix(path.Join(at, root, VenvName, "bin")+":"+variables["PATH"], ":")
	case manager == DependenciesYarn && has(path.Join(root, PnPName)):
		options := []string{"--require", quoteForNode(path.Join(at, root, PnPName))}
		if loader := path.Join(root, PnPLoaderName); has(loader) {
			options = append(options, "--experimental-loader", (&url.URL{Scheme: "file", Path: path.Join(at, loader)}).String())
		}
		variables["NODE_OPTIONS"] = strings.TrimSpace(strings.Join(options, " ") + " " + variables["NODE_OPTIONS"])
	}
	return variables
}

// ActivateHere is Activate for a command that runs from the source.
func (p *Project) ActivateHere(variables map[string]string) map[string]string {
	return p.Activate(variables, p.Context(), func(name string) bool { return exists(p.Context(), name) })
}

// quoteForNode makes one word of NODE_OPTIONS.
func quoteForNode(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
}
