package starter

import (
	"regexp"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/project"
)

var (
	claudeInPython = regexp.MustCompile(`(?i)claude[-_]agent[-_]sdk`)
	// listsDependencies also matches a pyproject.toml that leaves them to its build backend.
	listsDependencies = regexp.MustCompile(`(?m)^\s*(dependencies\s*=|dynamic\s*=[^\]]*["']dependencies)`)
)

func (g *guess) fromPython(dir folder) {
	// Bytecode written by a dry run would change the next image.
	g.Env = map[string]string{"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
	g.ignored = "# What Python's tools keep for this machine.\n.venv\nvenv\n**/__pycache__\n.*_cache\n"
	root := monorepo.UVRoot(string(dir))
	g.read(dir, ".python-version", "image.base") // for the doubt, if it cannot be read
	manifest := g.read(dir, monorepo.Pyproject, "setup")
	if claudeInPython.MatchString(g.read(dir, project.RequirementsName, "sdk") + g.read(dir, "setup.py", "sdk") + manifest) {
		g.SDK = contract.SDKClaude
		g.doubt("sdk", "Python's Claude SDK yields objects; stream them in the JSON shapes of the TypeScript SDK, as the python template does")
	}
	g.pythonCommand(dir)
	if g.pythonPackages(dir, folder(root), manifest); g.Setup == "" {
		g.Image.Base, g.Image.Dependencies = project.PythonBase(string(dir), root), project.DependenciesNone
	}
}

// pythonPackages chooses the package manager, and a setup that makes .venv.
func (g *guess) pythonPackages(dir, root folder, manifest string) {
	usePip := func() {
		// Without the flag, an older pip leaves no record of a local package that has a setup.py.
		g.Image.Dependencies, g.Setup = project.DependenciesPip, "python3 -m venv .venv && .venv/bin/pip install -r "+project.RequirementsName+" --use-pep517"
	}
	switch {
	case root != dir || dir.has(monorepo.UVLock):
		g.Image.Dependencies, g.Setup = project.DependenciesUV, "uv sync"
		for _, sibling := range monorepo.UVSiblings(string(root), string(dir)) {
			g.widenContext(dir, string(root), sibling)
		}
	case dir.has(project.RequirementsName):
		usePip()
	case dir.has("poetry.lock", "pdm.lock", "Pipfile") || strings.Contains(manifest, "[tool.poetry"):
		usePip()
		g.doubt("setup", "oc reads no lockfile of Poetry, PDM or Pipenv; export it to requirements.txt, as `poetry export -o requirements.txt` does, after each change")
	case listsDependencies.MatchString(manifest):
		g.Image.Dependencies, g.Setup = project.DependenciesUV, "uv sync"
		g.doubt("setup", "this needs uv, which writes a uv.lock to commit; with pip, image.dependencies needs a requirements.txt, which may be just `-e .`")
	case dir.has("setup.py"):
		usePip()
		g.requirements = "-e .\n"
	}
}
