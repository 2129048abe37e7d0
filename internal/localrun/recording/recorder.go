package recording

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Recorder writes a session down as a scenario, after each turn. With no path, it does nothing.
type Recorder struct {
	path string
	feed *feed.Feed
	// holdsEarlier means that the file still has the scenario that it had before this run.
	holdsEarlier bool
	turns        []scenario.Turn
}

// New finds out that path cannot be written before a model has been paid. playing
// is the scenario that is being played, if any.
func New(path, playing string, updates *feed.Feed) (*Recorder, error) {
	r := &Recorder{path: path, feed: updates}
	if r.path == "" {
		return r, nil
	}
	if err := r.checkExisting(playing); err != nil {
		return nil, err
	}
	if err := checkWritable(filepath.Dir(r.path)); err != nil {
		return nil, problem.New(problem.Local, "cannot record to %s: %w", r.path, err).Hint("give --record a path in a folder that you can write")
	}
	return r, nil
}

func (r *Recorder) checkExisting(playing string) error {
	info, err := os.Stat(r.path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil // checkWritable names what keeps a path from being made
	}
	if source, err := os.Stat(playing); err == nil && os.SameFile(info, source) {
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

// TurnEnded adds a turn to the file.
func (r *Recorder) TurnEnded(session *localrun.Session, script scenario.Turn, outcome localrun.Outcome) error {
	if r.path == "" {
		return nil
	}
	switch turn, err := lastTurn(session, script, outcome); {
	case errors.Is(err, errNotRun):
		return nil
	case errors.Is(err, errTooLarge):
		r.feed.Publish(feed.Warning(fmt.Sprintf("this turn %v, so %s leaves it out", err, r.path)))
		return nil
	case err != nil:
		return fmt.Errorf("recording the turn: %w", err)
	default:
		r.turns = append(r.turns, turn)
	}
	if r.holdsEarlier && !outcome.YieldReason.Succeeded() {
		r.feed.Publish(feed.Warning(r.path + " keeps its earlier scenario until a turn succeeds"))
		return nil
	}
	if err := (scenario.Scenario{Workspace: session.Stored().Origin.Workspace, Turns: r.turns}).Save(r.path); err != nil {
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

func lastTurn(session *localrun.Session, script scenario.Turn, outcome localrun.Outcome) (scenario.Turn, error) {
	// The turn's own context may have ended, by Ctrl-C.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	from, err := trace.Read(session.Stored().Dir)
	if err != nil {
		return scenario.Turn{}, err
	}
	defer from.Close()
	known := played{holds: func(path, text string) bool {
		var content strings.Builder
		return session.Rig().Hands.Read(ctx, path, &content) == nil && strings.Contains(content.String(), text)
	}}
	if !outcome.FaultMissed {
		known.fault = script.Fault
	}
	turn, err := readTurn(ctx, session.Stored(), from, outcome.Number)
	if err != nil {
		return scenario.Turn{}, err
	}
	return repeat(ctx, session.Stored(), from, turn, known)
}
