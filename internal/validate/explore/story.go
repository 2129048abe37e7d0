package explore

import (
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/scenario"
)

// story is one run: a turn, the faults that it meets, and the turns around it. What it expects
// follows from its parts, so that it stays true when one of them is taken away.
type story struct {
	workspace string
	earlier   []scenario.Turn
	turn      scenario.Turn
	// preamble goes ahead of the replies of each turn that is added.
	preamble []scenario.Reply
	strikes  []scenario.Strike
	// countsInput also expects that the model sees the turn's input once.
	countsInput bool
	// takesPairs has the rehearsal go on for as many turns as a second fault can.
	takesPairs bool
	// habits are nil in the run that finds them.
	habits *habits
}

// habits are what a brain does with no fault. No more is asked of it after one.
type habits struct {
	// recalls has the texts that reach the model in later turns.
	recalls map[string]bool
	// silent has the inputs for which no model is asked.
	silent             map[string]bool
	repeatsInput, asks bool
	// processes is nil where they cannot be seen.
	processes *int
}

// strayWindow holds the next turn open after a cancel, for a loop that is still running to show itself.
const strayWindow = 50 * time.Millisecond

// laterTurns returns the turn and those that follow it, with their faults and expectations.
func (s story) laterTurns() []scenario.Turn {
	turns := []scenario.Turn{s.turn, s.textTurn("Go on with the next step.", "Going on.")}
	for i, strike := range s.strikes {
		fault := &scenario.Fault{Kind: strike.Kind, At: strike.At}
		switch {
		case i == 0:
			turns[0].Fault = fault
		case s.strikes[0].Retried():
			turns[0].Fault.Then = &strike
		default:
			turns[1].Fault = fault
		}
	}
	if turns[1].Fault != nil || s.habits == nil && s.takesPairs {
		turns = append(turns, s.textTurn("Is that all?", "That is all."))
	}
	if s.mustStillAsk() {
		turns[0].Expect.YieldReason = contract.YieldNeedsInput
	}

	var known []string
	for _, turn := range s.earlier[max(0, len(s.earlier)-2):] {
		known = append(known, opening(turn.Input), lastWords(turn))
	}
	for i := range turns {
		turn := &turns[i]
		if i > 0 && turns[i-1].Fault.Cancels() {
			turn.Model[len(turn.Model)-1].Delay = strayWindow
		}
		if turn.Fault.Cancels() {
			continue
		}
		// A retry need not do again what the first attempt did. The history shows whether the work got done.
		if turn.Fault != nil || s.habits == nil || s.habits.silent[turn.Input] || len(s.preamble) > 0 {
			turn.Model = optional(turn.Model)
		}
		known = append(known, opening(turn.Input))
		turn.Expect.Sent = s.sent(turn.Input, known)
		if i == 0 {
			known = append(known, lastWords(*turn))
		}
	}
	if s.habits != nil {
		turns[len(turns)-1].Expect.MaxProcesses = s.habits.processes
	}
	return turns
}

// mustStillAsk reports whether the turn has a question for the user that no attempt got to put before its fault.
func (s story) mustStillAsk() bool {
	for i, reply := range s.turn.Model {
		at := slices.IndexFunc(reply.ToolCalls(), func(call scenario.Call) bool { return call.Tool == contract.ToolAsk })
		if at < 0 {
			continue
		}
		call := s.callsBefore(i) + at + 1
		return s.habits != nil && s.habits.asks && !slices.ContainsFunc(s.strikes, func(strike scenario.Strike) bool {
			stage, n := strike.At.Split()
			early := stage == scenario.Start || stage.OfModel() && n <= i+1 || stage.OfTool() && (n < call || n == call && stage == scenario.ToolRunning)
			return !early || !strike.Retried()
		})
	}
	return false
}

func (s story) sent(input string, known []string) *scenario.Sent {
	var sent scenario.Sent
	for _, text := range known {
		if text != "" && !slices.ContainsFunc(sent.History, func(m scenario.Match) bool { return m.Text == text }) && (s.habits == nil || s.habits.recalls[text]) {
			sent.History = append(sent.History, scenario.Match{Text: text})
		}
	}
	if s.countsInput && (s.habits == nil || !s.habits.repeatsInput) {
		sent.Once = scenario.Contains(opening(s.turn.Input))
	}
	if sent.History == nil && sent.Once == nil || s.habits != nil && s.habits.silent[input] {
		return nil
	}
	return &sent
}

func (s story) textTurn(input, answer string) scenario.Turn {
	return scenario.Turn{Input: input, Model: append(slices.Clone(s.preamble), scenario.Reply{Text: answer})}
}

// scenario ends with the turn of this number.
func (s story) scenario(turns int) scenario.Scenario {
	return scenario.Scenario{Workspace: s.workspace, Turns: slices.Concat(s.earlier, s.laterTurns())[:turns]}
}

func (s story) with(strikes ...scenario.Strike) story {
	s.strikes = strikes
	return s
}

func (s story) faults() string {
	var each []string
	for _, strike := range s.strikes {
		each = append(each, strike.String())
	}
	return strings.Join(each, ", then ")
}

func optional(replies []scenario.Reply) []scenario.Reply {
	replies = slices.Clone(replies)
	for i := range replies {
		replies[i].Optional = true
	}
	return replies
}

func lastWords(turn scenario.Turn) string {
	if len(turn.Model) == 0 {
		return ""
	}
	return opening(turn.Model[len(turn.Model)-1].Text)
}

// opening is enough of a text to know it by.
func opening(text string) string {
	const longest = 80
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(strings.ToValidUTF8(line[:min(len(line), longest)], ""))
}
