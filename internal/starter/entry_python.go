package starter

import (
	"path"
	"regexp"
	"strings"

	"github.com/oc-runtime/oc/internal/runtimepush/scan"
)

var pythonComments = regexp.MustCompile(`#.*|(?s:""".*?"""|'''.*?''')|(` + quoted + `)`)

func (g *guess) pythonCommand(dir folder) {
	code := g.scan(dir, language{
		extensions: []string{".py"},
		generated:  []string{"build", "dist"},
		comments:   pythonComments,
		module:     func(file string) string { return strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__") },
		imports:    pythonImports,
		runnable:   func(file, _ string) bool { return file != "setup.py" && path.Base(file) != "__init__.py" },
		usual:      []string{"main.py", "server.py", "brain.py", "app.py", "src/main.py", "src/server.py", "*/__main__.py", "src/*/__main__.py"},
	})
	if len(code.usualOf(code.programs)) == 0 {
		code.usual = []string{"*.py"}
	}
	entry := g.entry(code, "", "main.py, server.py or package with a __main__.py")
	module, inSrc := strings.CutPrefix(strings.TrimSuffix(entry, ".py"), "src/")
	// Run as a file, a package's module could not import its neighbours.
	if strings.Contains(module, "/") && (path.Base(module) == "__main__" || dir.has(path.Dir(entry)+"/__init__.py")) {
		g.Command = []string{"python3", "-m", strings.ReplaceAll(strings.TrimSuffix(module, "/__main__"), "/", ".")}
		if inSrc {
			g.Env["PYTHONPATH"] = "src"
		}
	} else if entry != "" {
		g.Command = []string{"python3", entry}
	}
}

// pythonImports takes each imported name for a module, since only the files can tell.
func pythonImports(file, code string) []string {
	modules := []string{path.Dir(file)}
	for _, found := range scan.PythonImports(code) {
		name, roots := strings.TrimLeft(found.Specifier, "."), []string{".", "src", path.Dir(file)}
		if dots := len(found.Specifier) - len(name); dots > 0 {
			roots = []string{path.Join(file, strings.Repeat("../", dots))}
		}
		for _, module := range roots {
			for part := range strings.SplitSeq(name, ".") {
				module = path.Join(module, part)
				modules = append(modules, module)
			}
		}
	}
	return modules
}
