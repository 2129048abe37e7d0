package scenario

import (
	"fmt"
	"slices"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

const maxWarnings = 10

// checkBlanks finds what an unquoted "#" or "," has cut short. Where the first release took a blank, it is only a warning.
func (s *Scenario) checkBlanks(file *yamlfile.File) error {
	for _, blank := range file.Blanks() {
		if len(blank.Keys) < 4 { // turns, its index, a key of the turn, and one below
			continue
		}
		part, key, place := blank.Keys[2], blank.Keys[3], Place{s.Path, blank.Line}
		switch {
		case part == "expect" && !slices.Contains([]string{"yield_reason", "says", "files"}, key):
			return problem.New(problem.Local, "%s: this part of %s is blank, so it checks nothing", place, key).
				Hint(`give it a value, in quotes if that holds "#" or ","; or remove it`)
		case part == "fault" && key != "after_tool":
			return problem.New(problem.Local, "%s: the fault's %s is blank", place, key).Hint("give it a value, or remove it")
		case len(s.Warnings) == maxWarnings:
		case part == "expect" && key == "says":
			s.Warnings = append(s.Warnings, fmt.Sprintf(`%s: says is blank, so it checks nothing; put a text that starts with "#" in quotes`, place))
		case part == "model" && blank.InBraces && slices.Contains(blank.Keys[:len(blank.Keys)-1], "args"):
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %.80q is read as an argument with no value; put a text that holds a comma in quotes", place, blank.Keys[len(blank.Keys)-1]))
		}
	}
	return nil
}
