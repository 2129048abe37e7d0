package inspector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

// maxNotes is how many of oc's own remarks a conversation keeps.
const maxNotes = 200

// desk holds the one session that the inspector drives. Every tab shares it.
type desk struct {
	shared[deskState]
	options dev.Options
	tasks   *tasks
	// next has the options of the session that is to take this one's place.
	next chan dev.Options
}

// deskState is a copy, for one page or one action.
type deskState struct {
	// With neither a Driver nor a Failure, the session is being opened.
	Driver  *dev.Driver
	Failure error
	// Target is the DIR or REF that sessions and checks run.
	Target string
	Live   bool
	// Sent counts the turns that have not ended, and Notes are the session's.
	Sent  int
	Notes []note

	// opened are the options of the last try.
	opened dev.Options
}

// note is what the terminal would print between the events.
type note struct {
	Kind, Text, Hint string
	// before is the seq of the event that followed, or 0 until there is one.
	before int64
}

func newDesk(options dev.Options, tasks *tasks) *desk {
	d := &desk{options: options, tasks: tasks, next: make(chan dev.Options, 1)}
	d.value = deskState{Target: cmp.Or(options.Target, "."), Live: options.Live != nil}
	return d
}

// run keeps a session open until ctx ends. The turns are for the first that opens, and flush waits for the feed.
func (d *desk) run(ctx context.Context, flush func(), turns []scenario.Turn) error {
	for options := d.options; ; turns = nil {
		driver := d.open(ctx, flush, options)
		if driver == nil {
			return nil
		}
		build := driver.Build()
		d.change(func(s *deskState) { s.Driver, s.Target = driver, cmp.Or(build.Image, build.Dir) })
		for _, turn := range turns {
			d.send(driver, turn)
		}
		select {
		case <-ctx.Done():
			return driver.Close()
		case options = <-d.next:
			d.report(driver.Close())
		}
	}
}

// open tries again at each save, and whenever the user asks. It returns nil once ctx has ended.
func (d *desk) open(ctx context.Context, flush func(), options dev.Options) *dev.Driver {
	dir := ""
	if target := d.look().Target; project.Exists(target) {
		dir = fsutil.RealPath(target)
	}
	// Where saves cannot be watched, the page still has its button.
	saves, err := dev.WatchSaves(dir, options.Home, options.Record)
	if err != nil {
		saves = nil
	} else {
		defer func() { d.report(saves.Close()) }()
		saves.Follow()
	}
	for ctx.Err() == nil {
		flush()
		d.change(func(s *deskState) { s.Driver, s.Failure, s.Notes, s.opened = nil, nil, nil, options })
		driver, err := dev.Open(ctx, options)
		if err == nil {
			return driver
		}
		d.report(err)
		options = d.awaitRetry(ctx, saves, err)
	}
	return nil
}

// awaitRetry shows why the session did not open, and returns the options to try next.
func (d *desk) awaitRetry(ctx context.Context, saves *dev.Saves, failure error) dev.Options {
	ctx, retry := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer retry()
	if saves != nil {
		saves.Built()
		watching.Go(func() {
			_ = saves.Await(ctx, func(error) {}) // only ctx makes it fail
			retry()
		})
	}
	d.change(func(s *deskState) { s.Failure = failure })
	select {
	case <-ctx.Done():
		return d.look().opened
	case options := <-d.next:
		return options
	}
}

// reopen goes on with a stored session, or with none named, begins a new one. After a failure, retry repeats what failed.
func (d *desk) reopen(session string, retry bool) (err error) {
	d.change(func(s *deskState) {
		if s.Driver == nil && s.Failure == nil {
			err = problem.New(problem.Conflict, "a session is being opened").Hint("wait until it is ready")
			return
		}
		options := d.options
		// The recording, like the first turns, belongs to the first session.
		options.Target, options.Session, options.Fork, options.Record = s.Target, session, false, ""
		if retry && s.Failure != nil {
			options = s.opened
		} else if session != "" {
			options.Workspace, options.Managed = "", false // it has its own
		}
		s.Driver, s.Failure = nil, nil
		d.next <- options
	})
	return err
}

// send queues a turn at once, so that turns keep their order.
func (d *desk) send(driver *dev.Driver, turn scenario.Turn) {
	d.change(func(s *deskState) { s.Sent++ })
	wait := driver.Send(turn)
	d.tasks.start(func() {
		result, err := wait()
		if result.Unmet != nil && result.Failure != nil { // of which its events tell in full
			result.Unmet = problem.New(problem.Runtime, "turn %d failed (%s)", result.Number, result.Failure.Code).Hint("%s", problem.HintOf(result.Unmet))
		}
		d.report(cmp.Or(err, result.Unmet))
		d.change(func(s *deskState) { s.Sent-- })
	})
}

// report is for an error that no request is waiting for.
func (d *desk) report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && d.tasks.ctx.Err() == nil {
		d.options.Feed.Publish(feed.Failure{Err: err})
	}
}

// note follows the feed.
func (d *desk) note(update feed.Update) {
	var added note
	switch update := update.(type) {
	case contract.Event:
		d.placeNotes(update.Seq)
		return
	case feed.Step:
		added = note{Kind: "notice", Text: string(update)}
	case feed.Notice:
		added = note{Kind: "notice", Text: string(update)}
	case feed.Warning:
		added = note{Kind: "warning", Text: string(update)}
	case feed.Failure:
		added = note{Kind: "failure", Text: update.Err.Error(), Hint: problem.HintOf(update.Err)}
	default:
		return
	}
	d.change(func(s *deskState) { s.Notes = append(slices.Clip(s.Notes[max(0, len(s.Notes)+1-maxNotes):]), added) })
}

func (d *desk) placeNotes(next int64) {
	if notes := d.look().Notes; len(notes) == 0 || notes[len(notes)-1].before != 0 {
		return
	}
	d.change(func(s *deskState) {
		s.Notes = slices.Clone(s.Notes)
		for i := range s.Notes {
			s.Notes[i].before = cmp.Or(s.Notes[i].before, next)
		}
	})
}

// Drives reports whether a session is the one on the desk.
func (s deskState) Drives(id string) bool { return s.Driver != nil && s.Driver.SessionID() == id }

// Doing says what the turn in flight waits on, and is empty if there is none.
func (s deskState) Doing() string {
	if s.Driver == nil {
		return ""
	}
	status, inTurn := s.Driver.Status()
	if !inTurn {
		return ""
	}
	doing := status.Doing()
	if s.Held() != nil {
		doing = "waiting on you"
	}
	return fmt.Sprintf("%s · %d s", doing, status.Elapsed/time.Second)
}

// Queued counts the messages behind the one that is being worked on.
func (s deskState) Queued() int { return max(0, s.Sent-1) }

// Holding reports whether the user plays the model.
func (s deskState) Holding() bool {
	on, _ := s.hold().State()
	return on
}

// Held is the request that waits for the user, or nil.
func (s deskState) Held() *simulator.Held {
	_, held := s.hold().State()
	return held
}

func (s deskState) hold() *simulator.Hold {
	if s.Driver == nil {
		return nil
	}
	return s.Driver.Hold()
}

// stamp has what changes in the driver with no word to the desk.
func (s deskState) stamp() string {
	return fmt.Sprintf("%t %p %s", s.Holding(), s.Held(), s.Doing())
}
