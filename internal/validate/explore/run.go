package explore

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/scenario"
)

// run is a story's session.
type run struct {
	*play.Run
	explorer *explorer
	// turns are those that the session has yet to play when it is opened.
	turns   []scenario.Turn
	refusal atomic.Pointer[gateway.Refusal]
	last    localrun.Outcome
	slack   time.Duration
}

// open copies the subject's base if it may, and else begins a session.
func (e *explorer) open(s *subject, told story, mayCopy bool) (r *run, err error) {
	// With a busy machine, a turn takes a multiple of what it took in the rehearsal.
	r = &run{explorer: e, turns: told.laterTurns(), slack: 3 * s.took}
	options := e.Play
	options.Slack = r.slack
	options.OnRefusal = func(refusal *gateway.Refusal, when string) {
		if e.Refused(refusal, s.name+", with "+cmp.Or(told.faults(), "no fault")+";\nthe request came "+when); !options.Manner.Lenient {
			r.refusal.CompareAndSwap(nil, refusal)
		}
	}
	if !mayCopy || s.base == "" {
		r.turns = slices.Concat(told.earlier, r.turns)
		r.Run, err = play.Open(e.ctx, &scenario.Scenario{Workspace: told.workspace}, options)
		return r, err
	}
	s.copying.Lock()
	defer s.copying.Unlock()
	r.Run, err = play.Fork(e.ctx, s.base, options)
	return r, err
}

func (r *run) play(turn scenario.Turn) (misses []expect.Miss, err error) {
	r.last, err = r.Play(r.explorer.ctx, turn)
	if unmet, failed := errors.AsType[localrun.Unmet](err); failed {
		// Ending the context kills the brain, which is not to blame for that.
		return unmet, r.explorer.ctx.Err()
	}
	return nil, err
}

func (r *run) close(keep bool) error {
	err := r.Close()
	if r.explorer.Ran(); keep {
		return err
	}
	return errors.Join(err, fsutil.RemoveAll(r.Stored().Dir))
}

// symptom is what went wrong in a run.
type symptom struct {
	// cause is the same for symptoms that look alike.
	cause, expected, got, fix string
	topic                     expect.Topic
	// slow means that a timeout had to pass for it to show.
	slow bool
	// dir has the session, in which it came in the turn of this number.
	dir  string
	turn int
}

// particulars are the words of a message that differ from run to run: numbers, ids and paths.
var particulars = regexp.MustCompile(`\S*[\d/_]\S*`)

// symptom explains the last turn by its refused request, or else its first miss. It is nil if there is neither.
func (r *run) symptom(misses []expect.Miss) *symptom {
	s := &symptom{dir: r.Stored().Dir, turn: r.Turns()}
	if len(misses) > 0 {
		miss, took := misses[0], contract.FromMilliseconds(r.last.DurationMS)
		s.topic, s.cause, s.expected, s.got, s.fix = miss.Topic, string(miss.Topic), miss.Expected, miss.Got, fixes(miss.Topic)
		s.slow = s.topic == expect.Hung || s.topic == expect.Processes || took >= contract.CancelGrace && (s.topic == expect.Busy || took >= contract.CancelGrace+r.slack)
	}
	switch refusal := r.refusal.Load(); {
	case refusal != nil:
		s.topic, s.cause, s.expected, s.got, s.fix = "", refusal.Rule.ID, refusal.Expected(), refusal.Found(), refusal.Rule.Fix
	case len(misses) == 0:
		return nil
	case s.topic == expect.Ending:
		message, _, _ := strings.Cut(s.got, "\n")
		_, message, _ = strings.Cut(message, ": ")
		s.cause += particulars.ReplaceAllString(message, "")
	}
	return s
}

// fixes is empty where the check's own fix says as much.
func fixes(topic expect.Topic) string {
	return map[expect.Topic]string{
		expect.Hung:      "Wait on nothing that an earlier attempt may have left behind, such as a lock.",
		expect.History:   "Keep the earlier turns whole through a fault: write a new file and rename it, save before sending `done`, and undo no more than the turn that was cut.",
		expect.Busy:      "Pass the turn's abort signal to all that the brain waits on, the reading of a reply and a tool call too, and catch the error that it raises.",
		expect.Stray:     "Stop the agent's loop when the turn ends or is aborted, and clear `busy` only when it has stopped.",
		expect.Processes: "End the SDK's child processes on every way out of a turn, and wait for them.",
	}[topic]
}

// verdict is what came of a story.
type verdict struct {
	// failure and repeat may both be nil. The second is the model's seeing the input twice.
	failure, repeat *symptom
	// unreached means that the brain did not come to a fault's point this time.
	unreached bool
	// at has all the points that the brain was at when the first fault came.
	at []scenario.Point
}

// tell plays a story up to its first failure. A session that shows something stays.
func (e *explorer) tell(s *subject, told story, mayCopy bool) (v verdict, err error) {
	r, err := e.open(s, told, mayCopy)
	if err != nil {
		return v, err
	}
	defer func() { err = errors.Join(err, r.close(v.failure != nil || v.repeat != nil)) }()
	for _, turn := range r.turns {
		misses, err := r.play(turn)
		if err != nil {
			return v, err
		}
		if r.Turns() == len(told.earlier)+1 && len(r.last.Staged) > 0 {
			v.at = r.last.Staged[0]
		}
		about := func(topic expect.Topic) func(expect.Miss) bool {
			return func(miss expect.Miss) bool { return miss.Topic == topic }
		}
		if v.unreached = slices.ContainsFunc(misses, about(expect.Unstaged)); v.unreached {
			break
		}
		if i := slices.IndexFunc(misses, about(expect.Repeated)); i >= 0 && v.repeat == nil && r.refusal.Load() == nil {
			v.repeat = r.symptom(misses[i:])
		}
		if v.failure = r.symptom(slices.DeleteFunc(misses, about(expect.Repeated))); v.failure != nil {
			break
		}
	}
	return v, nil
}
