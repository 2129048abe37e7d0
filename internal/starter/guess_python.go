package starter

import (
	"regexp"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/project"
)

var (
	pythonVersion  = regexp.MustCompile(`^3\.\d+`)
	claudeInPython = regexp.MustCompile(`(?i)claude[-_]agent[-_]sdk`)
)

func (g *guess) fromPython(dir folder) {
	// Bytecode written by a dry run would change the next image.
	g.Env = map[string]string{"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
	g.ignored = "# A virtualenv links to this machine's Python, and would not work in the image.\n.venv\nvenv\n**/__pycache__\n"
	g.Image.Base = "python:3-slim"
	g.Image.Dependencies = project.DependenciesNone
	if version := pythonVersion.FindString(g.read(dir, ".python-version", "image.base")); version != "" {
		g.Image.Base = "python:" + version + "-slim"
	}
	if claudeInPython.MatchString(g.read(dir, "requirements.txt", "sdk") + g.read(dir, "pyproject.toml", "sdk")) {
		g.SDK = contract.SDKClaude
		g.doubt("sdk", "Python's Claude SDK yields objects; stream them in the JSON shapes of the TypeScript SDK")
	}
	g.pythonCommand(dir)
	g.pythonPackages(dir)
}

// pythonPackages installs into a plain folder: a virtualenv links to this
// machine's Python, and so would not work in an image.
func (g *guess) pythonPackages(dir folder) {
	const install = "python3 -m pip install --upgrade --no-compile --target vendor "
	switch {
	case dir.has("requirements.txt"):
		g.Setup = install + "-r requirements.txt"
	case dir.has("setup.py"), strings.Contains(g.read(dir, "pyproject.toml", "setup"), "dependencies"):
		g.Setup = install + "."
	default:
		return
	}
	g.Env["PYTHONPATH"] = strings.TrimPrefix(g.Env["PYTHONPATH"]+":vendor", ":")
	g.doubt("setup", "the image gets vendor/ as pip fills it here; for compiled packages, add pip's --platform and --python-version of the image")
}
