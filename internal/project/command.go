package project

import (
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/oc-runtime/oc/internal/monorepo"
)

// CommandWords are all that may name a file or a package when the brain starts: the command, the script
// that it has a package manager or a shell run, and NODE_OPTIONS. A flag's value is a word of its own.
func (p *Project) CommandWords() (words []string) {
	inner, _ := shellquote.Split(p.innerCommand())        // what a shell cannot split names nothing
	options, _ := shellquote.Split(p.Env["NODE_OPTIONS"]) // nor does this
	for _, word := range slices.Concat(p.Command, inner, options) {
		if flag, value, found := strings.Cut(word, "="); found && strings.HasPrefix(word, "-") {
			words = append(words, flag, value)
		} else {
			words = append(words, word)
		}
	}
	return words
}

func (p *Project) innerCommand() string {
	program, last := p.Command[0], p.Command[len(p.Command)-1]
	if Dependencies(program).IsNode() {
		manifest, _ := monorepo.ReadManifest(p.Dir) // with none, there is no script
		for _, word := range p.Command[1:] {
			if script := manifest.Scripts[word]; script != "" {
				return script
			}
		}
	} else if len(p.Command) == 3 && p.Command[1] == "-c" && strings.HasSuffix(program, "sh") {
		return last
	}
	return ""
}

// NamedAsScript reports whether a word of a command looks like a file for an interpreter.
func NamedAsScript(word string) bool {
	extensions := []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".py", ".rb", ".sh", ".php", ".jar"}
	return slices.Contains(extensions, path.Ext(word)) && !strings.ContainsAny(word, " :=")
}
