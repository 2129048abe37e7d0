package starter

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/textfile"
)

// guess is a runtime.yaml in the making.
type guess struct {
	Name            string            `yaml:"name"`
	Version         string            `yaml:"version"`
	ContractVersion string            `yaml:"contract_version"`
	SDK             contract.SDK      `yaml:"sdk"`
	Command         []string          `yaml:"command,flow"`
	Setup           string            `yaml:"setup,omitempty"`
	Build           string            `yaml:"build,omitempty"`
	Env             map[string]string `yaml:"env,omitempty"`
	Image           struct {
		Base         string               `yaml:"base,omitempty"`
		Dependencies project.Dependencies `yaml:"dependencies,omitempty"`
		Context      string               `yaml:"context,omitempty"`
	} `yaml:"image,omitempty"`

	doubts []Doubt
	// ignored is an .ocignore, if the project needs one.
	ignored string
	// requirements is a requirements.txt, likewise.
	requirements string
}

func (g *guess) doubt(key, format string, args ...any) {
	if doubt := (Doubt{key, fmt.Sprintf(format, args...)}); !slices.Contains(g.doubts, doubt) {
		g.doubts = append(g.doubts, doubt)
	}
}

// guessedFiles returns a runtime.yaml for the code in dir, and adds to result what it learnt.
func guessedFiles(dir folder, result *Result) ([]file, error) {
	g := guess{Name: result.Name, Version: "0.1.0", ContractVersion: contract.Version}
	var err error
	if result.Language, err = g.fromCode(dir); err != nil {
		return nil, err
	}
	if g.SDK == "" {
		g.SDK = contract.SDKCustom
		g.doubt("sdk", "found no Claude, Codex or pi SDK, so it is custom, whose text and usage oc cannot read; "+
			"with no SDK, stream Claude's event shapes and write claude")
	}
	result.Doubts = append(result.Doubts, g.doubts...)
	content, err := g.render()
	files := []file{{project.ConfigName, content}}
	if g.ignored != "" && !dir.has(project.IgnoreNames()...) {
		files = append(files, file{project.IgnoreName, []byte(g.ignored)})
	}
	if g.requirements != "" {
		files = append(files, file{project.RequirementsName, []byte(g.requirements)})
	}
	return files, err
}

// fromCode trusts a package.json last, since projects in any language keep one for their tools.
func (g *guess) fromCode(dir folder) (language string, err error) {
	switch {
	case dir.has("go.mod"):
		g.fromGo(dir)
		return "Go", nil
	case dir.has("pyproject.toml", "requirements.txt", "setup.py"), dir.has("*.py") && !dir.has("package.json"):
		g.fromPython(dir)
		return "Python", nil
	case dir.has("package.json", "*.js", "*.mjs", "*.cjs"):
		return "Node.js", g.fromNode(dir)
	}
	g.doubt("command", "found no Node.js, Go or Python project; write the command that starts the brain")
	g.doubt("image.base", "name an image that can run the command, or scratch for a static binary")
	return "", nil
}

// widenContext sets image.context if the image would otherwise have no place for a local package.
func (g *guess) widenContext(dir folder, root, local string) {
	context := root
	if g.Image.Context != "" {
		context = filepath.Join(string(dir), g.Image.Context)
	}
	for !fsutil.Within(local, context) {
		context = filepath.Dir(context)
		g.Image.Context, _ = filepath.Rel(string(dir), context) // both are absolute
	}
}

// render puts the doubts at the top, where they are seen again when the file is edited.
func (g *guess) render() ([]byte, error) {
	var out bytes.Buffer
	for _, doubt := range g.doubts {
		fmt.Fprintf(&out, "# Check %s: %s.\n", doubt.Key, doubt.Message)
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(g)
	return out.Bytes(), err
}

// folder is the path of the user's code.
type folder string

func (f folder) glob(patterns ...string) []string {
	var all []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(string(f)), pattern) // a malformed pattern matches nothing
		all = append(all, matches...)
	}
	return all
}

func (f folder) has(patterns ...string) bool { return len(f.glob(patterns...)) > 0 }

// read takes an absent file for an empty one.
func (f folder) read(name string) (string, error) {
	const maxBytes = 64 << 20
	text, err := textfile.ReadLoose(filepath.Join(string(f), name), maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

// read returns a file from which key is guessed. If it cannot, the guess goes on, in doubt.
func (g *guess) read(dir folder, name, key string) string {
	text, err := dir.read(name)
	if err != nil {
		g.doubt(key, "this was guessed without a file that cannot be read: %q", strings.ReplaceAll(err.Error(), string(dir)+"/", ""))
		return ""
	}
	return text
}
