package skills

import (
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// These are pi's rules, which are the stricter SDK's.
const maxNameLength, maxDescriptionLength = 64, 1024

var (
	namePattern = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	fence       = regexp.MustCompile(`(?m)^---[ \t]*$`)
)

// readManifest checks the front matter of a SKILL.md. Errors call the file by the given name.
func (f File) readManifest(shown string) (skill Skill, err error) {
	text, err := textfile.Parse(shown, f.Text)
	if err != nil {
		return skill, err
	}
	fences := fence.FindAllStringIndex(text, 2)
	switch {
	case len(fences) == 0 || fences[0][0] != 0:
		return skill, problem.New(problem.Local, "%s:1: the file does not start with front matter", shown).
			Hint("start it with these four lines:\n---\nname: %s\ndescription: What the skill does, and when to use it.\n---", f.skillName())
	case len(fences) == 1:
		return skill, problem.New(problem.Local, "%s:1: the front matter that starts here has no end", shown).Hint("put a line with only --- after its last key")
	}
	// The first fence stays, so that the lines have the file's numbers.
	file, err := yamlfile.Decode(shown, text[:fences[1][0]], &skill)
	if err != nil {
		return skill, err
	}
	return skill, skill.check(file, shown, f.skillName())
}

func (s Skill) check(file *yamlfile.File, shown, folder string) error {
	missing := func(key string) *problem.Error {
		if file.Has(key) {
			return file.Errorf(key, "%s is empty", key)
		}
		return problem.New(problem.Local, "%s:1: the front matter has no %s", shown, key)
	}
	switch length := len(utf16.Encode([]rune(s.Description))); {
	case s.Name == "":
		return missing("name").Hint("write `name: %s`", folder)
	case len(s.Name) > maxNameLength || !namePattern.MatchString(s.Name):
		return file.Errorf("name", "%.80q cannot name a skill", s.Name).
			Hint("use up to %d lower-case letters and digits, with single hyphens between them, for the name and its folder", maxNameLength)
	case s.Name != folder:
		return file.Errorf("name", "the name %q is not that of its folder, %.80q", s.Name, folder).Hint("make the two the same: Claude goes by the folder, and pi by the name")
	case strings.TrimSpace(s.Description) == "":
		return missing("description").Hint("say what the skill does and when to use it; the SDKs drop a skill without one")
	case length > maxDescriptionLength:
		return file.Errorf("description", "the description has %d characters, and the limit is %d", length, maxDescriptionLength).Hint("move the details below the front matter")
	}
	return nil
}
