package testbrain

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
)

var description = regexp.MustCompile(`(?m)^description: (.*)`)

// listSkills returns what the system prompt says of them.
func (a *agent) listSkills() (listing string) {
	dir := os.Getenv("OC_SKILLS_DIR")
	if a.is("skills-from-project") {
		dir = "skills"
	}
	manifests, _ := filepath.Glob(filepath.Join(dir, "*", "SKILL.md"))
	for _, manifest := range manifests {
		content, _ := os.ReadFile(manifest)
		name, text := filepath.Base(filepath.Dir(manifest)), string(description.FindSubmatch(content)[1])
		switch {
		case a.is("ignores-skills"), a.is("skills-at-first-only") && a.resumed:
			return ""
		case a.is("only-skill-names"):
			text = ""
		case a.is("escapes-skills"):
			text = html.EscapeString(fmt.Sprintf("%.80s", text))
		}
		listing += fmt.Sprintf("\n- %s: %s", name, text)
	}
	return listing
}
