package validate

import (
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
)

// trial returns what was seen in one situation. The
// first call stages it. There is no evidence if the run was abandoned meanwhile.
type trial[T any] func() (evidence *T, run staged)

// staged is how a trial went, whatever it was about.
type staged struct {
	took time.Duration
	// refused means that the model refused a request.
	refused bool
	// dir has its trace.
	dir string
}

// trials are those of one run.
type trials struct {
	first         trial[firstTrial]
	defaultPort   trial[defaultPortTrial]
	held          trial[heldTrial]
	race          trial[raceTrial]
	refusal       trial[refusalTrial]
	unknownFields trial[unknownFieldsTrial]
	input         trial[inputTrial]
	config        trial[configTrial]
	warm          trial[warmTrial]
	tool          trial[toolTrial]
	ask           trial[askTrial]
	endless       trial[endlessTrial]
	cancel        trial[cancelTrial]
	failure       trial[failureTrial]
	crash         trial[crashTrial]
	pieces, whole trial[piecesTrial]
	severalCalls  trial[severalCallsTrial]
	thinking      trial[thinkingTrial]
	empty         trial[emptyTrial]
	cut           trial[cutTrial]
	retry         trial[retryTrial]
	managed       trial[managedTrial]
	stateDir      trial[stateDirTrial]
	skills        trial[skillsTrial]
}

func newTrials(s *suite) trials {
	first := newTrial(s, (*firstTrial).stage, staging{})
	later := staging{after: first}
	return trials{
		first:         first,
		defaultPort:   newTrial(s, (*defaultPortTrial).stage, staging{after: first, defaultPort: true}),
		held:          newTrial(s, (*heldTrial).stage, later),
		race:          newTrial(s, (*raceTrial).stage, later),
		refusal:       newTrial(s, (*refusalTrial).stage, later),
		unknownFields: newTrial(s, (*unknownFieldsTrial).stage, later),
		input:         newTrial(s, (*inputTrial).stage, later),
		config:        newTrial(s, (*configTrial).stage, later),
		warm:          newTrial(s, (*warmTrial).stage, later),
		tool:          newTrial(s, (*toolTrial).stage, later),
		ask:           newTrial(s, (*askTrial).stage, later),
		endless:       newTrial(s, (*endlessTrial).stage, later),
		cancel:        newTrial(s, (*cancelTrial).stage, later),
		failure:       newTrial(s, (*failureTrial).stage, later),
		crash:         newTrial(s, (*crashTrial).stage, later),
		pieces:        newTrial(s, stagePieces(simulator.Odd), later),
		whole:         newTrial(s, stagePieces(simulator.Tidy), later),
		severalCalls:  newTrial(s, (*severalCallsTrial).stage, later),
		thinking:      newTrial(s, (*thinkingTrial).stage, later),
		empty:         newTrial(s, (*emptyTrial).stage, later),
		cut:           newTrial(s, (*cutTrial).stage, later),
		retry:         newTrial(s, (*retryTrial).stage, later),
		managed:       newTrial(s, (*managedTrial).stage, staging{after: first, managed: true}),
		stateDir:      newTrial(s, (*stateDirTrial).stage, later),
		skills:        newTrial(s, (*skillsTrial).stage, later),
	}
}

// staging says how a trial's harness is set up.
type staging struct {
	// after gives the brain's traits. It is nil for the first trial itself.
	after                trial[firstTrial]
	defaultPort, managed bool
}

func newTrial[T any](s *suite, stage func(*T, *harness), how staging) trial[T] {
	return sync.OnceValues(func() (evidence *T, run staged) {
		run.took = s.stage(how, func(h *harness) {
			evidence = new(T)
			stage(evidence, h)
			run.dir, run.refused = h.dir, len(h.broken.rules()) > 0 && !h.manner.Lenient
		})
		if s.ctx.Err() != nil {
			return nil, run
		}
		return evidence, run
	})
}

// stage runs a trial on a harness of its own. If the brain misses one of the
// contract's deadlines, the brains beside it may be to blame, so it gets
// another try with the machine to itself. The first trial has that already.
func (s *suite) stage(how staging, run func(*harness)) (took time.Duration) {
	known := traitsFrom(how.after)
	for _, slots := range []int{s.slotsFor(known), s.Parallel} {
		late := false
		s.occupy(slots, func() error {
			defer func(began time.Time) { took = time.Since(began) }(time.Now())
			return s.onHarness(how, func(h *harness) {
				h.traits = known
				run(h)
				late = h.late.Load()
			})
		})
		if !late || how.after == nil || slots == s.Parallel {
			break
		}
	}
	return took
}

// traitsFrom waits for the first trial, which may be nil.
func traitsFrom(first trial[firstTrial]) traits {
	if first != nil {
		if evidence, _ := first(); evidence != nil {
			return evidence.traits
		}
	}
	return traits{}
}

// slotsFor returns how many slots a brain with these traits takes.
func (s *suite) slotsFor(known traits) int {
	if known.largeLines {
		return s.Parallel
	}
	return 1
}

// occupy runs work once that many slots are free. An error abandons the run.
func (s *suite) occupy(slots int, work func() error) {
	err := s.slots.Acquire(s.ctx, int64(slots))
	if err == nil {
		defer s.slots.Release(int64(slots))
		err = work()
	}
	if err != nil {
		s.abandon(err)
	}
}

func (s *suite) onHarness(how staging, use func(*harness)) error {
	if s.shared != nil {
		use(s.shared)
		return nil
	}
	h, err := s.newHarness(how)
	if err != nil {
		return err
	}
	use(h)
	s.noteRoom()
	return h.close()
}

// noteRoom comes before a brain's files are removed.
func (s *suite) noteRoom() {
	if fsutil.Room(s.Dir) == 0 {
		s.cramped.Store(true)
	}
}
