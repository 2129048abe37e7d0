package inspector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

// desk holds the one session that the inspector drives. Every tab shares it.
type desk struct {
	shared[deskState]
	options dev.Options
	tasks   *tasks
	// observer gives the feed to note.
	observer *feed.Observer
	// next has the options of the session that is to take this one's place.
	next chan dev.Options
}

// deskState is a copy, for one page or one action.
type deskState struct {
	// Failure is why there is no Driver.
	Driver  *dev.Driver
	Failure error
	// Target is the DIR or REF that sessions and checks run.
	Target string
	Live   bool
	// Waiting are the turns that have been sent and have not begun.
	Waiting []*scenario.Turn
	Notes   []note
	// Saved is when a change of the source was last seen.
	Saved time.Time

	// opened are the options of the last try.
	opened dev.Options
}

// newDesk follows the feed until the caller closes its observer.
func newDesk(options dev.Options, tasks *tasks) *desk {
	d := &desk{options: options, tasks: tasks, next: make(chan dev.Options, 1)}
	d.value = deskState{Target: cmp.Or(options.Target, "."), Live: options.Live != nil}
	d.observer = options.Feed.Observe(d.note)
	return d
}

// run keeps a session open until ctx ends. The turns are for the first that opens.
func (d *desk) run(ctx context.Context, turns []scenario.Turn) error {
	for options := d.options; ; turns = nil {
		driver := d.open(ctx, options)
		if driver == nil {
			return nil
		}
		build := driver.Build()
		d.change(func(s *deskState) {
			s.Driver = driver
			// With none named, the first session says what is meant. A later one may be on an old image.
			if s.opened.Target == "" {
				s.Target = cmp.Or(build.Image, build.Dir)
			}
		})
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
func (d *desk) open(ctx context.Context, options dev.Options) *dev.Driver {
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
		d.observer.Flush()
		d.change(func(s *deskState) {
			select {
			case options = <-d.next: // the user has asked at the moment of a save
			default:
			}
			s.Driver, s.Failure, s.Notes, s.Waiting, s.opened = nil, nil, nil, nil, options
		})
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
			defer retry()
			if saves.Await(ctx, func(error) {}) == nil {
				d.note(feed.Saved{})
			}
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
		switch {
		case s.Opening():
			err = problem.New(problem.Conflict, "a session is being opened").Hint("wait until it is ready")
			return
		case len(s.Waiting) > 0:
			err = problem.New(problem.Conflict, "the current session has messages in its queue, which would be lost").Hint("wait for their turns, or cancel each")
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
	d.change(func(s *deskState) { s.Waiting = append(slices.Clip(s.Waiting), &turn) })
	wait := driver.Send(turn)
	d.tasks.start(func() {
		result, err := wait()
		d.observer.Flush() // or the turn's first event would take the next one from the list
		d.report(cmp.Or(err, shortfall(turn, result)))
		d.change(func(s *deskState) {
			s.Waiting = slices.DeleteFunc(slices.Clone(s.Waiting), func(other *scenario.Turn) bool { return other == &turn })
		})
	})
}

// shortfall leaves out what the turn's events tell in full, and speaks of no scenario where there is none.
func shortfall(turn scenario.Turn, result dev.Result) error {
	switch {
	case result.Unmet == nil:
		return nil
	case result.Failure != nil:
		return problem.New(problem.Runtime, "turn %d failed (%s)", result.Number, result.Failure.Code).Hint("%s", problem.HintOf(result.Unmet))
	case turn.Source == nil && problem.HintOf(result.Unmet) == localrun.FixEither:
		return errors.New(result.Unmet.Error())
	}
	return result.Unmet
}

// report is for an error that no request is waiting for.
func (d *desk) report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && d.tasks.ctx.Err() == nil {
		d.options.Feed.Publish(feed.Failure{Err: err})
	}
}

// Drives reports whether a session is the one on the desk.
func (s deskState) Drives(id string) bool { return s.Driver != nil && s.Driver.SessionID() == id }

// Opening reports whether one session is making way for another.
func (s deskState) Opening() bool { return s.Driver == nil && s.Failure == nil }

// Doing says what the turn in flight waits on, and is empty if there is none.
func (s deskState) Doing() string {
	if s.Driver == nil {
		return ""
	}
	switch status, inTurn := s.Driver.Status(); {
	case !inTurn:
		return ""
	case s.Held() != nil:
		return "waiting on you"
	default:
		return status.Doing()
	}
}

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
