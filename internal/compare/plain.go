package compare

import (
	"regexp"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/project"
)

// These are narrow, since a time, a port or a hash in a prompt is worth a report. What they miss, a second run finds.
var (
	ownID    = regexp.MustCompile(`\b(?:ses|turn)_[a-z2-7]{16}\b|\b[a-z]+_[A-Z2-7]{26,}\b`)
	anyID    = regexp.MustCompile(`\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32,}\b`)
	duration = regexp.MustCompile(`\b\d+(?:\.\d+)? ?(?:[µnm]?s|seconds?)\b`)
	// Claude Code tells the model what is left of its budget, which only repeats the count of tokens.
	budget = regexp.MustCompile(`\d+( tokens left)`)
	appDir = regexp.MustCompile(`(^|[^\w/.-])` + project.AppDir + `\b`)
	// A sentence's space goes to the next, so that the last is like the others.
	sentenceEnd = regexp.MustCompile(`([.!?]) `)
)

// plain takes out of a text what is particular to a run: its paths, its IDs and today's date.
type plain struct{ known *strings.Replacer }

func newPlain(build Build, rig *localrun.Rig) plain {
	var pairs []string
	for _, place := range [][2]string{{rig.Home, contract.BoxHome}, {rig.Workspace, "/workspace"}, {build.Origin.Dir, "<project>"}} {
		if place[0] != "" {
			pairs = append(pairs, place[0], place[1], fsutil.RealPath(place[0]), place[1])
		}
	}
	for day := -1; day <= 1; day++ { // whatever the brain's time zone
		pairs = append(pairs, time.Now().AddDate(0, 0, day).Format(time.DateOnly), "<date>")
	}
	return plain{strings.NewReplacer(pairs...)}
}

func (p plain) text(text string) string {
	text = budget.ReplaceAllString(appDir.ReplaceAllString(p.known.Replace(text), "${1}<project>"), "<count>${1}")
	return ownID.ReplaceAllString(text, "<id>")
}

func withoutIDs(text string) string { return anyID.ReplaceAllString(text, "<id>") }

func withoutDurations(text string) string { return duration.ReplaceAllString(text, "<duration>") }

func sentences(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(sentenceEnd.ReplaceAllString(text, "$1\n "), "\n")
}
