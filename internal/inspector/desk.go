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
	options dev.Options
	tasks   *tasks
	// next has the options of the session that is to take this one's place.
	next chan dev.Options

	mu    sync.Mutex
	state deskState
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
	opened  dev.Options
	version int
}

// note is what the terminal would print between the events.
type note struct {
	Kind, Text, Hint string
	// before is the seq of the event that followed, or 0 until there is one.
	before int64
}

func newDesk(options dev.Options, tasks *tasks) *desk {
	return &desk{options: options, tasks: tasks, next: make(chan dev.Options, 1), state: deskState{Target: cmp.Or(options.Target, "."), Live: options.Live != nil}}
}

func (d *desk) change(edit func(*deskState)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit(&d.state)
	d.state.version++
}

func (d *desk) look() deskState {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.state
}

// run keeps a session open until ctx ends. The turns are for the first that opens, and flush waits for the feed.
func (d *desk) run(ctx context.Context, flush func(), turns []scenario.Turn) error {
	for options := d.options; ctx.Err() == nil; {
		flush()
		d.change(func(s *deskState) { s.Driver, s.Failure, s.Notes, s.opened = nil, nil, nil, options })
		driver, next := d.open(ctx, options)
		if driver == nil {
			options = next
			continue
		}
		build := driver.Build()
		d.change(func(s *deskState) { s.Driver, s.Target = driver, cmp.Or(build.Image, build.Dir) })
		for ; len(turns) > 0; turns = turns[1:] {
			d.send(driver, turns[0])
		}
		select {
		case <-ctx.Done():
			return driver.Close()
		case options = <-d.next:
			d.report(driver.Close())
		}
	}
	return nil
}

// open returns a driver. After a failure it waits for a save or for the user, and returns the options to try next.
func (d *desk) open(ctx context.Context, options dev.Options) (*dev.Driver, dev.Options) {
	dir := ""
	if target := d.look().Target; project.Exists(target) {
		dir = fsutil.RealPath(target)
	}
	// Where saves cannot be watched, the driver says so, and the page has a button.
	saves, watchErr := dev.WatchSaves(dir, options.Home, options.Record)
	if watchErr == nil {
		defer func() { d.report(saves.Close()) }()
		saves.Follow()
	}
	driver, err := dev.Open(ctx, options)
	if err == nil {
		return driver, options
	}
	d.report(err)
	saved := make(chan struct{})
	if watchErr == nil {
		saves.Built()
		ctx, cancel := context.WithCancel(ctx)
		go func() {
			defer close(saved)
			_ = saves.Await(ctx, func(error) {}) // only ctx makes it fail
		}()
		defer func() {
			cancel()
			<-saved
		}()
	}
	d.change(func(s *deskState) { s.Failure = err })
	select {
	case <-ctx.Done():
	case <-saved:
	case options = <-d.next:
	}
	return nil, options
}

// reopen goes on with a stored session, or with none named, begins a new one. After a failure, retry repeats what failed.
func (d *desk) reopen(session string, retry bool) error {
	state, options := d.look(), d.options
	// The recording, like the first turns, belongs to the first session.
	options.Target, options.Session, options.Fork, options.Record = state.Target, session, false, ""
	if retry {
		options = state.opened
	} else if session != "" {
		options.Workspace, options.Managed = "", false // it has its own
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state.Driver == nil && d.state.Failure == nil {
		return problem.New(problem.Conflict, "a session is being opened").Hint("wait until it is ready")
	}
	d.state.Driver, d.state.Failure = nil, nil
	d.next <- options
	return nil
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
		s.Notes = slices.Clone(s.Notes) // pages hold the old ones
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

// stamp changes with all that a page shows of the desk.
func (s deskState) stamp() string {
	return fmt.Sprintf("%d %p %t %p %s", s.version, s.Driver, s.Holding(), s.Held(), s.Doing())
}
