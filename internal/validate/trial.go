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
	later := func(rank int) staging { return staging{after: first, rank: rank} }
	return trials{
		first:         first,
		defaultPort:   newTrial(s, (*defaultPortTrial).stage, staging{after: first, defaultPort: true}),
		held:          newTrial(s, (*heldTrial).stage, later(10)),
		race:          newTrial(s, (*raceTrial).stage, later(1)),
		refusal:       newTrial(s, (*refusalTrial).stage, later(0)),
		unknownFields: newTrial(s, (*unknownFieldsTrial).stage, later(2)),
		input:         newTrial(s, (*inputTrial).stage, later(1)),
		config:        newTrial(s, (*configTrial).stage, later(4)),
		warm:          newTrial(s, (*warmTrial).stage, later(11)),
		tool:          newTrial(s, (*toolTrial).stage, later(12)),
		ask:           newTrial(s, (*askTrial).stage, later(3)),
		endless:       newTrial(s, (*endlessTrial).stage, later(2)),
		cancel:        newTrial(s, (*cancelTrial).stage, later(5)),
		failure:       newTrial(s, (*failureTrial).stage, later(2)),
		crash:         newTrial(s, (*crashTrial).stage, later(3)),
		pieces:        newTrial(s, stagePieces(simulator.Odd), later(1)),
		whole:         newTrial(s, stagePieces(simulator.Tidy), later(1)),
		severalCalls:  newTrial(s, (*severalCallsTrial).stage, later(3)),
		thinking:      newTrial(s, (*thinkingTrial).stage, later(3)),
		empty:         newTrial(s, (*emptyTrial).stage, later(3)),
		cut:           newTrial(s, (*cutTrial).stage, later(6)),
		retry:         newTrial(s, (*retryTrial).stage, later(4)),
		managed:       newTrial(s, (*managedTrial).stage, staging{after: first, rank: 4, managed: true}),
		stateDir:      newTrial(s, (*stateDirTrial).stage, later(3)),
		skills:        newTrial(s, (*skillsTrial).stage, later(1)),
	}
}

// staging says how a trial's harness is set up.
type staging struct {
	// after gives the brain's traits. It is nil for the first trial itself.
	after                trial[firstTrial]
	defaultPort, managed bool
	// rank puts long trials first, so that no core is idle at the end. It is about the trial's
	// length in turns, and more if others wait for its verdict. No verdict depends on it.
	rank int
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
		s.occupy(slots, how.rank, func() error {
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
func (s *suite) occupy(slots, rank int, work func() error) {
	if err := s.slots.occupy(s.ctx, slots, rank, work); err != nil {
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
