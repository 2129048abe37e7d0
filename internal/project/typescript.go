package project

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/textfile"
)

var (
	// typeScriptRunner matches those that read tsconfig.json, as Node itself does not.
	typeScriptRunner = regexp.MustCompile(`(^|/)(tsx|ts-node|@swc-node|esbuild-register|bun)($|[/-])`)
	extendsKey       = regexp.MustCompile(`(?m)^[^/\n]*"extends"\s*:\s*("[^"]*"|\[[^\]]*)`)
	jsonString       = regexp.MustCompile(`"([^"]+)"`)
)

// Reference is a file or package that another file names, as an import would.
type Reference struct {
	// From is a path in the context.
	From, Specifier string
}

// RunTimeSettings lists the tsconfig.json that the command's TypeScript runner reads, and all that it extends.
// A runner passes over one that is missing, and the code then behaves otherwise.
func (p *Project) RunTimeSettings() (references []Reference) {
	var follow func(from, specifier string)
	follow = func(from, specifier string) {
		place, _ := p.InContext(from)
		if slices.Contains(references, Reference{place, specifier}) {
			return
		}
		references = append(references, Reference{place, specifier})
		file := filepath.Join(filepath.Dir(from), specifier)
		if !strings.HasPrefix(specifier, ".") {
			file = monorepo.FindPackage(filepath.Dir(from), specifier)
		}
		if _, err := os.Stat(file); err != nil {
			file += ".json"
		}
		text, _ := textfile.ReadLoose(file, maxConfigBytes) // what cannot be read extends nothing
		if extends := extendsKey.FindStringSubmatch(text); extends != nil {
			for _, match := range jsonString.FindAllStringSubmatch(extends[1], -1) {
				follow(file, match[1])
			}
		}
	}
	if slices.ContainsFunc(p.CommandWords(), typeScriptRunner.MatchString) {
		follow(filepath.Join(p.Dir, ConfigName), "./tsconfig.json")
	}
	return references
}
