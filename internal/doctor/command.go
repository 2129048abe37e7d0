package doctor

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
)

// examineCommand looks where the brain's start would.
func examineCommand(p *project.Project, environ []string) Finding {
	searched := p.ActivateHere(map[string]string{"PATH": proc.Getenv(environ, "PATH")})["PATH"]
	found, err := findProgram(p.Command[0], p.Dir, []string{"PATH=" + searched}, "install it, or change `command` in "+project.ConfigName)
	if _, noVenv := os.Stat(filepath.Join(p.Root(), project.VenvName)); err != nil && noVenv != nil && p.Image.Dependencies.IsPython() && p.Setup != "" {
		return Finding{ID: "command", Status: Note, Message: fmt.Sprintf("%s is to come from %s, which `setup` has not made yet", p.Command[0], project.VenvName)}
	}
	return judge("command", found, err, Fail)
}

// examineScript has no finding for a command that names none.
func examineScript(p *project.Project) []Finding {
	words := p.CommandWords()
	at := slices.IndexFunc(words, project.NamedAsScript)
	if at < 0 || path.IsAbs(words[at]) || slices.Contains(words[:at], "cd") {
		return nil
	}
	script := path.Clean(words[at])
	finding := Finding{ID: "script", Status: Pass, Message: script}
	_, absent := os.Stat(filepath.Join(p.Dir, script))
	switch ignore, err := p.LoadIgnore(); {
	case absent != nil && p.Setup+p.Build == "":
		finding.Status, finding.Message, finding.Hint = Fail, script+" does not exist", "correct `command:`, or have `build:` make the file"
	case err != nil:
		finding = judge("script", "", err, Warn)
	case filepath.IsLocal(script) && ignore.Lookup(script).ByRule && !strings.HasPrefix(script, "node_modules/"):
		finding.Status, finding.Message = Warn, fmt.Sprintf("%s is kept from the image by the line %s of %s", script, ignore.Culprit(script), ignore.File)
		finding.Hint = fmt.Sprintf("add the line !%s to the end of %s", script, ignore.File)
	case absent != nil:
		finding.Status, finding.Message = Note, script+" does not exist yet, so `setup` or `build` must make it"
	}
	return []Finding{finding}
}
