package explore

import (
	"errors"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/scenario"
)

// rehearsal is a story played with no fault.
type rehearsal struct {
	habits
	points []scenario.Point
	// forgot counts the texts that did not reach the model.
	forgot int
	failed *symptom
	took   time.Duration
}

// prepare finds a subject's points and habits, and the session that its runs begin as copies of.
func (e *explorer) prepare(s *subject) (err error) {
	if len(s.earlier) > 0 {
		if s.base, err = e.playEarlier(s); err != nil {
			return err
		}
	}
	seen, err := e.rehearse(s)
	if err == nil && s.base != "" && (seen.failed != nil && !seen.failed.slow || seen.forgot > 0) {
		// A copy has another path, which a brain's state may not survive. That must not pass for a habit.
		base, copied := s.base, seen
		s.base = ""
		if seen, err = e.rehearse(s); copied.failed == nil && copied.forgot <= seen.forgot {
			s.base = base
		}
	}
	if s.habits, s.took = &seen.habits, seen.took; seen.failed != nil {
		s.unfit = seen.failed.got
	} else {
		s.points = seen.points
	}
	return err
}

func (e *explorer) playEarlier(s *subject) (id string, err error) {
	run, err := play.Open(e.ctx, &scenario.Scenario{Workspace: s.workspace}, e.Play)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	for _, turn := range s.earlier {
		if _, err := run.Turn(e.ctx, turn); err != nil {
			return "", err
		}
	}
	return run.ID(), e.ctx.Err()
}

func (e *explorer) rehearse(s *subject) (r rehearsal, err error) {
	r.habits = habits{recalls: map[string]bool{}, silent: map[string]bool{}}
	began := time.Now()
	run, err := e.open(s, s.story, true)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, run.close(false)) }()
	forgotten := map[string]bool{}
	for _, turn := range run.turns {
		misses, err := run.play(turn)
		if err != nil {
			return r, err
		}
		if len(misses) > 0 && (misses[0].Topic == expect.Ending || misses[0].Topic == expect.Hung) || run.refusal.Load() != nil {
			r.failed = run.symptom(misses)
			return r, nil
		}
		if run.Turns() <= len(s.earlier) {
			continue
		}
		for _, miss := range misses {
			forgotten[miss.Match.Text] = forgotten[miss.Match.Text] || miss.Topic == expect.History
			r.repeatsInput = r.repeatsInput || miss.Topic == expect.Repeated
		}
		traced, err := lastTurn(run.Run)
		if err != nil {
			return r, err
		}
		if r.points == nil {
			r.points, r.asks = pointsOf(traced), run.last.YieldReason == contract.YieldNeedsInput
		}
		if r.silent[turn.Input] = len(traced.Steps()) == 0; !r.silent[turn.Input] {
			for _, match := range turn.Expect.Sent.History {
				r.recalls[match.Text] = !forgotten[match.Text]
			}
		}
	}
	r.took = time.Since(began)
	for _, recalled := range r.recalls {
		if !recalled {
			r.forgot++
		}
	}
	if extra, err := run.Rig().Brain().ExtraProcesses(e.ctx, 0); err == nil {
		r.processes = &extra
	}
	return r, nil
}

func lastTurn(run *play.Run) (*trace.Turn, error) {
	reader, err := run.ReadTrace()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.Turn(run.Turns(), trace.MaxReadBytes)
}
