package recording

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Calls that take more than a scenario may hold could not be saved.
const (
	maxCallBytes = scenario.MaxBytes
	callOverhead = 1 << 10
)

// Recorder writes a session down as a scenario, after each turn. With no path, it does nothing.
type Recorder struct {
	path string
	feed *feed.Feed
	mask func(string) string
	// holdsEarlier means that the file still has the scenario that it had before this run.
	holdsEarlier bool
	turns        []scenario.Turn

	mu    sync.Mutex
	calls []gateway.Call
	// callBytes is about the size of this attempt's calls. Past maxCallBytes, none is kept.
	callBytes int
}

// New finds out that path cannot be written before a model has been paid. played
// is the scenario that is being played, if any, and mask hides the keys in an input.
func New(path, played string, mask func(string) string, updates *feed.Feed) (*Recorder, error) {
	r := &Recorder{path: path, feed: updates, mask: mask}
	if r.path == "" {
		return r, nil
	}
	if err := r.checkExisting(played); err != nil {
		return nil, err
	}
	if err := checkWritable(filepath.Dir(r.path)); err != nil {
		return nil, problem.New(problem.Local, "cannot record to %s: %w", r.path, err).Hint("give --record a path in a folder that you can write")
	}
	return r, nil
}

func (r *Recorder) checkExisting(played string) error {
	info, err := os.Stat(r.path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil // checkWritable names what keeps a path from being made
	}
	if source, err := os.Stat(played); err == nil && os.SameFile(info, source) {
		return problem.New(problem.Local, "--record would overwrite the scenario that is being played").Hint("record to another file")
	}
	if !info.Mode().IsRegular() {
		return problem.New(problem.Local, "--record %s is not a file", r.path).Hint("give a file's path, such as scenarios/review.yaml")
	}
	if _, err := scenario.Load(r.path); err != nil {
		return problem.New(problem.Local, "--record would overwrite %s, which is not a scenario", r.path).Hint("record to another file, or remove this one")
	}
	r.holdsEarlier = true
	return nil
}

// checkWritable tries dir, or if that has yet to be made, the nearest folder above it.
func checkWritable(dir string) error {
	err := fsutil.TryWriting(dir, 0)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return checkWritable(parent)
	}
	return errors.Unwrap(err)
}

// AttemptBegan forgets the attempt before, since a replay has one script for all of them.
func (r *Recorder) AttemptBegan() { r.takeCalls() }

// ModelCall notes a finished request. Any goroutine may call it.
func (r *Recorder) ModelCall(call gateway.Call) {
	if r.path == "" || !call.Request.Main {
		return
	}
	call.Request = gateway.Request{}              // each holds the whole conversation
	size, _ := fmt.Fprint(io.Discard, call.Reply) // Discard takes everything
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, call)
	if r.callBytes += size + callOverhead; r.callBytes > maxCallBytes {
		r.calls = nil
	}
}

func (r *Recorder) takeCalls() (calls []gateway.Call, whole bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls, whole = r.calls, r.callBytes <= maxCallBytes
	r.calls, r.callBytes = nil, 0
	return calls, whole
}

// TurnEnded adds a turn to the file.
func (r *Recorder) TurnEnded(session *localrun.Session, played scenario.Turn, outcome localrun.Outcome) error {
	if r.path == "" || outcome.YieldReason == contract.YieldBudgetExceeded {
		return nil
	}
	calls, whole := r.takeCalls()
	if !whole || outcome.Failure != nil && outcome.Failure.Code == localrun.CodeTurnTooLarge {
		r.feed.Publish(feed.Warning("this turn is too large for a scenario, so " + r.path + " leaves it out"))
		return nil
	}
	// The turn's own context may have ended, by Ctrl-C.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	played.Input = r.mask(played.Input)
	r.turns = append(r.turns, replayOf(ctx, session, played, calls, outcome))
	if r.holdsEarlier && !outcome.YieldReason.Succeeded() {
		r.feed.Publish(feed.Warning(r.path + " keeps its earlier scenario until a turn succeeds"))
		return nil
	}
	if err := scenario.Save(r.path, r.turns); err != nil {
		return fmt.Errorf("recording the turn: %w", err)
	}
	if r.holdsEarlier {
		r.holdsEarlier = false
		r.feed.Publish(feed.Notice("recording to " + r.path + ", in place of its earlier scenario"))
	} else if len(r.turns) == 1 {
		r.feed.Publish(feed.Notice("recording to " + r.path))
	}
	return nil
}
