// Package expect holds a turn to what its scenario expects, by the session's trace.
package expect

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Miss is an expectation that did not hold.
type Miss struct {
	scenario.Place
	Expected string `json:"expected"`
	// Got is the nearest thing that happened.
	Got string `json:"got"`
	// Fix is set where the scenario, and not the brain, is as likely to be wrong.
	Fix string `json:"-"`
	// Sentence, if set, says it better than the two parts do when they are joined.
	Sentence string `json:"-"`
	// Topic is set for the misses that a fault tends to cause.
	Topic Topic `json:"-"`
	// Match goes with History and Repeated.
	Match scenario.Match `json:"-"`
}

// Topic is what a miss is about.
type Topic string

// The turn ended wrongly or not at all, its fault never came, or the brain did not stop for that;
// the model was sent too little, or a message twice; a call or a process outlasted its turn.
const (
	Ending    Topic = "ending"
	Hung      Topic = "hung"
	Unstaged  Topic = "unstaged"
	Busy      Topic = "busy"
	History   Topic = "history"
	Repeated  Topic = "repeated"
	Stray     Topic = "stray"
	Processes Topic = "processes"
)

func (m Miss) String() string {
	text := m.Sentence
	if text == "" {
		text = "expected " + m.Expected + ", but " + m.Got
	}
	if m.File != "" {
		text += " (" + m.Place.String() + ")"
	}
	return text
}

// Evidence is what a turn is judged by.
type Evidence struct {
	Session *store.Reader
	Trace   *trace.Reader
	// Number counts the session's turns from 1.
	Number int
	// AfterPoint means that the turn before had a fault at a point.
	AfterPoint bool
	// Scripted means that the scripted model played the turn.
	Scripted bool
	// ReadFile copies a file from hands.
	ReadFile func(ctx context.Context, path string, to io.Writer) error
	// Mask hides the secrets in a text. That comes before it is cut for a message, which could leave the start of one.
	Mask func(string) string
}

// judge collects one turn's misses.
type judge struct {
	Evidence
	script scenario.Turn
	turn   *store.Turn
	misses []Miss
	err    error
}

// Misses returns how a turn differs from its script, in all but the way that it ended. An error means that it cannot be judged.
func Misses(ctx context.Context, script scenario.Turn, evidence Evidence) ([]Miss, error) {
	j := &judge{Evidence: evidence, script: script}
	if j.turn, j.err = j.Session.Turn(ctx, j.Number, j.Trace, trace.MaxReadBytes); j.err != nil {
		return nil, j.err
	} else if j.turn.Trace == nil {
		return nil, fmt.Errorf("turn %d has no trace", j.Number)
	}
	if j.AfterPoint {
		before, err := j.Session.Turn(ctx, j.Number-1, j.Trace, trace.MaxReadBytes)
		if err != nil {
			return nil, err
		}
		j.checkStrays(before)
	}
	j.checkSent()
	j.checkScriptPlayed()
	j.checkCalls()
	j.checkNever()
	j.checkSays(ctx)
	j.checkFiles(ctx)
	j.checkLimits()
	return j.misses, j.err
}

func (j *judge) miss(at scenario.Place, expected, got string, args ...any) *Miss {
	j.misses = append(j.misses, Miss{Place: at, Expected: expected, Got: fmt.Sprintf(got, args...)})
	return &j.misses[len(j.misses)-1]
}

// at finds a key below the turn's expect.
func (j *judge) at(steps ...any) scenario.Place {
	return j.script.Source.At(append([]any{"expect"}, steps...)...)
}

func (j *judge) checkSays(ctx context.Context) {
	if len(j.script.Expect.Says) == 0 || j.err != nil {
		return
	}
	var messages []string
	messages, j.err = j.Session.Said(ctx, j.turn, j.Trace)
	said := strings.Join(messages, "\n")
	for i, match := range j.script.Expect.Says {
		if match.Holds(said) {
			continue
		}
		got := "it said " + j.nearest(said, match)
		if len(messages) == 0 {
			got = "it said nothing to the user"
		}
		j.miss(j.at("says", i), "the agent "+toVerb("say", match), "%s", got)
	}
}

func (j *judge) checkFiles(ctx context.Context) {
	for _, path := range slices.Sorted(maps.Keys(j.script.Expect.Files)) {
		var content strings.Builder
		if err := j.ReadFile(ctx, path, &content); err != nil {
			j.miss(j.at("files", path), "the file "+path, "it cannot be read: %v", err)
			continue
		}
		for i, match := range j.script.Expect.Files[path] {
			if text := content.String(); !match.Holds(text) {
				verb := "has"
				if len(text) <= shownBytes {
					verb = "starts"
				}
				j.miss(j.at("files", path, i), path+" "+toVerb("hold", match), "it %s %s", verb, j.nearest(text, match))
			}
		}
	}
}

func (j *judge) checkLimits() {
	steps := 0
	for _, call := range j.turn.Trace.Model {
		if call.IsMainRequest() {
			steps++
		}
	}
	if most := j.script.Expect.MaxModelCalls; most != nil && steps > *most {
		j.miss(j.at("max_model_calls"), "at most "+english.Plural(*most, "model call", ""), "the turn made %d", steps)
	}
	if most, used := j.script.Expect.MaxTokens, j.turn.Trace.Usage().Tokens(); most != nil && used > *most {
		j.miss(j.at("max_tokens"), "at most "+humanize.Comma(*most)+" tokens", "the turn took %s, in %s", humanize.Comma(used), english.Plural(len(j.turn.Trace.Model), "request", ""))
	}
}
