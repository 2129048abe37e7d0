package explore

import (
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/expect"
)

// maxShrinkRuns bounds the search for one failure's shortest story.
const maxShrinkRuns = 30

// reproduce gives a failure its scenario. At the edge of a race a failure comes and goes, so cases further in are tried too.
func (e *explorer) reproduce(f *Failure) {
	var told story
	var seen *symptom
	for _, i := range slices.Compact([]int{0, len(f.cases) / 3, 2 * len(f.cases) / 3}) {
		c := f.cases[i]
		told, seen, f.Unsteady = c.story, c.seen, false
		// What takes a timeout to fail is not played again.
		if told.countsInput = f.Kind == ""; seen.slow || e.ctx.Err() != nil {
			break
		}
		if told, seen, f.Unsteady = e.shrink(c.subject, told, seen); !f.Unsteady {
			break
		}
	}
	f.Expected, f.Got, f.Fix, f.Session, f.Script = seen.expected, seen.got, seen.fix, seen.dir, told.scenario(seen.turn)
}

// shrink takes parts from a story for as long as it still shows its symptom. Each try begins a new
// session, as `test` does. unsteady means that what is left did not show it when it was played again.
func (e *explorer) shrink(s *subject, best story, seen *symptom) (_ story, _ *symptom, unsteady bool) {
	shows := func(told story) (shown bool) {
		e.Occupy(false, func() error {
			v, err := e.tell(s, told, false)
			found := v.failure
			if seen.topic == expect.Repeated {
				found = v.repeat
			}
			if shown = err == nil && found != nil && found.cause == seen.cause; shown {
				best, seen = told, found
			}
			return err
		})
		return shown
	}
	// A cut that fails is not tried again, and one that holds moves the next into its place.
	for runs, next := 0, 0; runs < maxShrinkRuns && next < len(best.cuts()); runs++ {
		if !shows(best.cuts()[next]) {
			next++
		}
	}
	steady := shows(best)
	return best, seen, !steady && e.ctx.Err() == nil
}

// cuts lists the stories that have one part less, the largest parts first.
func (s story) cuts() (cuts []story) {
	cut := func(change func(*story)) {
		shorter := s
		shorter.earlier, shorter.strikes, shorter.turn.Model = slices.Clone(s.earlier), slices.Clone(s.strikes), slices.Clone(s.turn.Model)
		change(&shorter)
		cuts = append(cuts, shorter)
	}
	if len(s.strikes) > 1 {
		cut(func(s *story) { s.strikes = s.strikes[:1] })
	}
	if s.workspace != "" {
		cut(func(s *story) { s.workspace = "" })
	}
	if len(s.earlier) > 2 {
		cut(func(s *story) { s.earlier = s.earlier[len(s.earlier)-1:] })
	}
	for i := range s.earlier {
		cut(func(s *story) { s.earlier = slices.Delete(s.earlier, i, i+1) })
	}
	for i, reply := range slices.Backward(s.turn.Model) {
		if len(s.turn.Model) > 1 {
			cut(func(s *story) {
				s.renumber(i, 1, s.callsBefore(i), len(reply.ToolCalls()))
				s.turn.Model = slices.Delete(s.turn.Model, i, i+1)
			})
		}
	}
	for i, reply := range s.turn.Model {
		for n := range reply.Calls {
			if len(reply.Calls) > 1 {
				cut(func(s *story) {
					s.renumber(0, 0, s.callsBefore(i)+n, 1)
					s.turn.Model[i].Calls = slices.Delete(slices.Clone(reply.Calls), n, n+1)
				})
			}
		}
		if reply.Thinking != "" || reply.HiddenThinking {
			cut(func(s *story) { s.turn.Model[i].Thinking, s.turn.Model[i].HiddenThinking = "", false })
		}
		if reply.Text != "" && len(reply.ToolCalls()) > 0 {
			cut(func(s *story) { s.turn.Model[i].Text = "" })
		}
	}
	return cuts
}

func (s story) callsBefore(reply int) (calls int) {
	for _, earlier := range s.turn.Model[:reply] {
		calls += len(earlier.ToolCalls())
	}
	return calls
}

// renumber keeps the turn's faults where they are, when some replies and some calls go, each after a number that stay.
func (s *story) renumber(repliesBefore, replies, callsBefore, calls int) {
	for i, strike := range s.strikes {
		switch stage, n := strike.At.Split(); {
		case i > 0 && !s.strikes[0].Retried():
		case stage.OfModel() && n > repliesBefore+replies:
			s.strikes[i].At = stage.Point(n - replies)
		case stage.OfTool() && n > callsBefore+calls:
			s.strikes[i].At = stage.Point(n - calls)
		case stage.OfTool() && n > callsBefore:
			s.strikes[i].At = stage.Point(max(1, min(n, callsBefore))) // another call may serve as well
		}
	}
}
