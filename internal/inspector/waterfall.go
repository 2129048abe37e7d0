package inspector

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
)

// shownCalls is how many calls a waterfall has on a page.
const shownCalls = 100

// turnView is a turn's waterfall, and the call that is selected in it.
type turnView struct {
	Attempts []attemptBars
	Length   time.Duration
	Tokens   int64
	// Calls counts them all. Earlier and Later are the addresses of the calls next to this page's, if there are any.
	Calls          int
	Earlier, Later string
	// At most one is set.
	Model *modelView
	Tool  *toolView
}

type attemptBars struct {
	Number int
	// Brain is the time in which neither the model nor a tool was at work.
	Brain bar
	Calls []bar
}

// bar is a row of the waterfall.
type bar struct {
	trace.Record
	// Kind is a contract.Phase.
	Kind             contract.Phase
	Name, Summary    string
	Path             string
	Failed, Selected bool
	// Open means that it has had no answer, and Lost that oc was killed before one came.
	Open, Lost bool
	Stretches  []stretch
	Length     time.Duration

	ended time.Time
}

// stretch is in hundredths of the turn.
type stretch struct{ Start, Width float64 }

// scale places times in a turn.
type scale struct{ began, ended time.Time }

func (s scale) add(to *bar, from, until time.Time) {
	const thinnest = 0.4
	whole := float64(max(s.ended.Sub(s.began), 1))
	width := max(100*float64(until.Sub(from))/whole, thinnest)
	start := min(100*float64(from.Sub(s.began))/whole, 100-width)
	round := func(share float64) float64 { return math.Round(100*share) / 100 }
	to.Stretches, to.Length = append(to.Stretches, stretch{round(max(start, 0)), round(width)}), to.Length+until.Sub(from)
}

func turnPane(v *visit) (any, error) {
	if v.Session.Turn == 0 {
		return nil, nil
	}
	if _, traced, err := v.span(); !traced {
		return &turnView{}, err
	}
	turn, err := v.trace.Turn(v.Session.Turn, trace.MaxReadBytes)
	switch {
	case errors.Is(err, trace.ErrTooLarge):
		return nil, problem.New(problem.Local, "%w to draw", err).Hint("Steps lists its records")
	case err != nil:
		return nil, problem.New(problem.Local, "%w", err).Hint("the conversation and the other turns are kept apart from it, and Steps lists what can be read")
	case turn == nil || len(turn.Attempts) == 0:
		return &turnView{}, nil
	}
	selected := cmp.Or(v.request.PathValue("call"), v.callOfNote(turn))
	view := v.waterfall(turn, selected)
	if i := slices.IndexFunc(turn.Model, func(c *trace.ModelCall) bool { return c.CallID == selected }); i >= 0 {
		view.Model, err = v.modelCall(turn, i)
	} else if i := slices.IndexFunc(turn.Tools, func(c *trace.ToolCall) bool { return c.CallID == selected }); i >= 0 {
		view.Tool = newToolView(turn.Tools[i])
	} else if selected != "" {
		err = problem.New(problem.Local, "turn %d has no call %s", turn.Number, selected)
	}
	return view, err
}

// callOfNote is the call that is shown when the address names none: the one that failed at the time that it gives,
// since an event knows no more of its call; or one that waits for the user; or the first that failed.
func (v *visit) callOfNote(turn *trace.Turn) string {
	waiting := slices.IndexFunc(turn.Model, func(call *trace.ModelCall) bool { return !call.Side && call.Ended.IsZero() })
	if v.query("failed") == "" && waiting >= 0 && v.Session.Driven && v.Session.running() && v.Desk.Held() != nil {
		return turn.Model[waiting].CallID
	}
	failed := slices.DeleteFunc(slices.Clone(turn.Model), func(call *trace.ModelCall) bool { return call.Reply.Error == nil })
	if len(failed) == 0 {
		return ""
	}
	at := time.UnixMilli(int64(v.number("failed")))
	return slices.MinFunc(failed, func(a, b *trace.ModelCall) int { return cmp.Compare(a.Ended.Sub(at).Abs(), b.Ended.Sub(at).Abs()) }).CallID
}

func (v *visit) waterfall(turn *trace.Turn, selected string) *turnView {
	whole := scale{turn.Attempts[0].Began, turn.Attempts[len(turn.Attempts)-1].Ended}
	if v.Session.running() {
		whole.ended = time.Now()
	}
	calls := callBars(turn)
	view := &turnView{Length: whole.ended.Sub(whole.began), Tokens: turn.Usage().Tokens(), Calls: len(calls)}
	at := max(0, slices.IndexFunc(calls, func(call bar) bool { return call.CallID == selected }))
	first := at / shownCalls * shownCalls
	pathOf := func(call bar) string { return v.Session.callPath(turn.Number, call.CallID) }
	if first > 0 {
		view.Earlier = pathOf(calls[first-1])
	}
	if first+shownCalls < len(calls) {
		view.Later = pathOf(calls[first+shownCalls])
	}
	// An attempt begins where the one before ends, so the brain's restart is in it.
	free := whole.began
	for n, attempt := range turn.Attempts {
		if n == len(turn.Attempts)-1 {
			attempt.Ended = whole.ended
		}
		bars := attemptBars{Number: attempt.Number, Brain: bar{Kind: contract.PhaseBrain}}
		for i, call := range calls {
			if call.Attempt != attempt.Number {
				continue
			}
			call.Open, call.Lost = call.ended.IsZero(), call.ended.IsZero() && !v.Session.running()
			if call.Open || call.ended.After(attempt.Ended) {
				call.ended = latest(call.Time, attempt.Ended)
			}
			if call.Time.After(free) {
				whole.add(&bars.Brain, free, call.Time)
			}
			free = latest(free, call.ended)
			if i >= first && i < first+shownCalls {
				whole.add(&call, call.Time, call.ended)
				call.Path, call.Selected = pathOf(call), call.CallID == selected
				bars.Calls = append(bars.Calls, call)
			}
		}
		if attempt.Ended.After(free) {
			whole.add(&bars.Brain, free, attempt.Ended)
			free = attempt.Ended
		}
		view.Attempts = append(view.Attempts, bars)
	}
	return view
}

func latest(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// callBars are in the order in which the calls began.
func callBars(turn *trace.Turn) (bars []bar) {
	for _, call := range turn.Model {
		name := map[bool]string{false: "model", true: "side call"}[call.Side]
		failed := call.Reply.Error != nil || call.Reply.Status == 0 && !call.Ended.IsZero()
		// A request's record is stamped only once it is masked and stored, which is no time of the brain's.
		request := call.Record
		if took := call.Reply.DurationMS; took > 0 {
			request.Time = call.Ended.Add(-contract.FromMilliseconds(took))
		}
		bars = append(bars, bar{Record: request, Kind: contract.PhaseModel, Name: name, Summary: sumUp(call), Failed: failed, ended: call.Ended})
	}
	for _, call := range turn.Tools {
		failed := call.IsError || call.ExitCode != nil && *call.ExitCode != 0
		bars = append(bars, bar{Record: call.Record, Kind: contract.PhaseTool, Name: call.Tool, Summary: call.Subject(), Failed: failed, ended: call.Ended})
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Compare(a.Seq, b.Seq) })
	return bars
}

// sumUp says what came of a model call.
func sumUp(call *trace.ModelCall) string {
	switch reply := call.Reply; {
	case call.Ended.IsZero():
		return "no reply yet"
	case reply.Refused:
		return strings.TrimSuffix("refused: "+reply.Rule, ": ")
	case reply.Status == 0:
		return "abandoned"
	case reply.Error != nil:
		return fmt.Sprint("HTTP ", reply.Status)
	case len(reply.Calls) > 0:
		var tools []string
		for _, made := range reply.Calls {
			tools = append(tools, made.Tool)
		}
		return "calls " + strings.Join(tools, ", ")
	}
	return cmp.Or(call.Reply.Text, "an empty reply")
}
