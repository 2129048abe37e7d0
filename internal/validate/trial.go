package validate

import (
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// trial is a pointer to evidence that knows how to gather itself.
type trial[T any] interface {
	*T
	stage(*bench)
}

// inquiry is one check's use of the suite.
type inquiry struct {
	*suite
	took time.Duration
}

// on makes a check's judge out of a function of one trial.
func on[T any, P trial[T]](judge func(P) *finding) func(*inquiry) *finding {
	return func(in *inquiry) *finding {
		evidence, ok := observe[T, P](in)
		if !ok {
			return abandoned()
		}
		return judge(evidence)
	}
}

// each combines judges. The first finding stands, and the rest do not run.
func each(judges ...func(*inquiry) *finding) func(*inquiry) *finding {
	return func(in *inquiry) *finding {
		for _, judge := range judges {
			if found := judge(in); found != nil {
				return found
			}
		}
		return nil
	}
}

// also applies a check to a further trial, if the brain gets that far. Only a breach there counts.
func also[T any, P trial[T]](judge func(P) *finding) func(*inquiry) *finding {
	return func(in *inquiry) *finding {
		if first := in.first(); first == nil || first.turn.unfinished() != nil {
			return nil
		}
		if found := on(judge)(in); found != nil && found.status != Skip {
			return found
		}
		return nil
	}
}

func abandoned() *finding { return skip("the run was abandoned") }

type outcome struct {
	evidence any
	took     time.Duration
}

// observe returns a trial's evidence, and stages it if no check has yet.
// There is none once the run has been abandoned.
func observe[T any, P trial[T]](in *inquiry) (evidence P, ok bool) {
	once, _ := in.outcomes.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(func() outcome {
		var learnt habits
		if _, isFirst := any(P(nil)).(*firstTrial); !isFirst {
			if first := in.first(); first != nil {
				learnt = first.habits
			}
		}
		return stage[T, P](in.suite, learnt)
	}))
	result := once.(func() outcome)()
	in.took += result.took
	evidence, _ = result.evidence.(P)
	return evidence, in.ctx.Err() == nil
}

// first returns the trial that all others follow, or nil if the run has been abandoned.
func (s *suite) first() *firstTrial {
	if first, ok := observe[firstTrial](&inquiry{suite: s}); ok {
		return first
	}
	return nil
}

// stage runs a trial on a bench of its own. If the brain misses one of the
// contract's deadlines, the brains beside it may be to blame, so it gets
// another try with the machine to itself.
func stage[T any, P trial[T]](s *suite, learnt habits) (result outcome) {
	_, isFirst := any(P(nil)).(*firstTrial)
	_, defaultPort := any(P(nil)).(*defaultPortTrial)
	for _, slots := range []int{1, s.Parallel} {
		late := false
		s.occupy(slots, func() error {
			began, evidence := time.Now(), P(new(T))
			err := s.onBench(defaultPort, func(b *bench) {
				b.habits = learnt
				evidence.stage(b)
				late = b.late.Load()
			})
			result = outcome{evidence, time.Since(began)}
			return err
		})
		if !late || isFirst || s.Parallel == 1 {
			break
		}
	}
	return result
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

func (s *suite) onBench(defaultPort bool, use func(*bench)) error {
	if s.shared != nil {
		use(s.shared)
		return nil
	}
	b, err := s.newBench(defaultPort)
	if err != nil {
		return err
	}
	use(b)
	return errors.Join(b.rig.Close(), fsutil.RemoveAll(b.dir))
}
