package dev

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/recording"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/problem"
)

// Options configure a Driver. All but the first three may be empty.
type Options struct {
	// Home is OC_HOME, and Environ the caller's environment.
	Home    string
	Environ []string
	Feed    *feed.Feed

	// Target is a DIR or a REF. By default it is what the session began with, or the current folder.
	Target string
	// Session names one to go on with, or with Fork, to go on with a copy of.
	Session string
	Fork    bool
	// Env holds variables for the brain, and ShowLog puts its log into the feed.
	Env     map[string]string
	ShowLog bool
	// Workspace is a folder to copy into hands.
	Workspace string
	Sandbox   hands.Engine
	Live      *Live
	// Managed runs the brain as for an organisation on the platform's model credit. A session stays as it began.
	Managed bool
	// Lenient has the scripted model answer a request that a provider would refuse, and send each reply whole.
	Lenient bool
	// Record is a file to write the session to, which must not be Played, the scenario that is being played.
	Record, Played string
	// Watch reloads the brain when its source is saved.
	Watch        bool
	StallWarning time.Duration
}

// Open returns once the brain is ready. Ending ctx ends the driver's work, but
// the caller must still Close the driver.
func Open(ctx context.Context, options Options) (*Driver, error) {
	d := &Driver{options: options}
	if err := d.open(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.queue = startQueue(ctx, d.saves(), d.reloadIfEdited)
	return d, nil
}

// open goes from what can fail quickly to what takes time.
func (d *Driver) open(ctx context.Context) error {
	log, setting, err := d.openLog(ctx)
	if err != nil {
		return err
	}
	if err := d.openSession(ctx, log, setting); err != nil {
		return err
	}
	d.options.Feed.Publish(feed.Busy{What: "starting the brain"})
	defer d.options.Feed.Publish(feed.Idle{})
	if err := d.restart(ctx); err != nil {
		return err
	}
	config := d.target.Config
	d.model = d.describeModel(config, setting.Live)
	d.noteBuild(nil)
	d.noticef("%s %s · %s · hands: %s · %s", config.Name, config.Version, d.model, setting.Hands.Engine, d.session.ID())
	return nil
}

// openLog builds the target, and returns the session that is to run it: a new one, an earlier one, or a fork.
func (d *Driver) openLog(ctx context.Context) (log *store.Writer, setting localrun.Setting, err error) {
	sessions := store.New(d.options.Home)
	if d.options.Session == "" {
		if setting, err = d.prepare(ctx, nil); err == nil {
			log, err = sessions.Create(ctx, d.origin())
		}
		return log, setting, err
	}
	id, err := sessions.Resolve(ctx, d.options.Session)
	if err != nil {
		return nil, setting, err
	}
	if d.options.Fork || sessions.KeptFor(id) != "" {
		return d.openFork(ctx, sessions, id)
	}
	if log, err = sessions.Write(ctx, id); err != nil {
		return nil, setting, err
	}
	if err = cmp.Or(d.checkWorkspace(log), d.followManaged(log.Reader)); err == nil {
		setting, err = d.prepare(ctx, log.Reader)
	}
	if err != nil {
		return nil, setting, errors.Join(err, log.Close())
	}
	return log, setting, nil
}

// origin is that of a session that begins in this run.
func (d *Driver) origin() store.Origin {
	origin := d.target.Origin
	if origin.Managed = d.options.Managed; d.options.Workspace != "" {
		origin.Workspace = fsutil.RealPath(d.options.Workspace)
	}
	return origin
}

func (d *Driver) followManaged(earlier *store.Reader) error {
	if d.options.Managed && !earlier.Origin.Managed {
		return problem.New(problem.Local, "session %s began without --managed, and that is fixed for a session", earlier.ID).Hint("leave out --managed, or start a new session")
	}
	d.options.Managed = earlier.Origin.Managed
	return nil
}

// prepare leaves the driver with a target that is built.
func (d *Driver) prepare(ctx context.Context, earlier *store.Reader) (setting localrun.Setting, err error) {
	if err := d.findTarget(ctx, earlier); err != nil {
		return setting, err
	}
	live, err := d.chooseModel(d.target.Config)
	if err != nil {
		return setting, err
	}
	if d.recorder, err = recording.New(d.options.Record, d.options.Played, d.options.Feed); err != nil {
		return setting, err
	}
	if setting, err = d.chooseSetting(ctx, d.target, live); err != nil {
		return setting, err
	}
	d.startWatching()
	if err := d.build(ctx, d.target); err != nil {
		return setting, err
	}
	d.target.Skills, err = d.target.LoadSkills()
	if d.savedSkills = describeSkills(d.target.Skills, err); earlier != nil && !d.options.Fork {
		return setting, nil // it has its own, whatever has become of the folder
	}
	return setting, err
}

// findTarget works out what to run. A session keeps the image that it began with.
func (d *Driver) findTarget(ctx context.Context, earlier *store.Reader) (err error) {
	if earlier == nil {
		d.target, err = d.loader().Open(ctx, cmp.Or(d.options.Target, "."))
		return err
	}
	began := earlier.Origin
	if d.options.Fork {
		return d.findForkTarget(ctx, earlier)
	}
	if began.Image != "" {
		d.noticef("this session stays on the build that it began with: %s", began.Image)
	}
	if d.target, err = d.loader().Open(ctx, cmp.Or(began.Image, d.options.Target, began.Dir)); err != nil {
		return err
	}
	return checkSameRuntime(earlier.ID, began, d.target.Origin, "leave out --session to start a new one")
}

// checkSameRuntime keeps one runtime from reading the state that another has written.
func checkSameRuntime(session string, began, now store.Origin, hint string) error {
	if now.Name == began.Name && now.SDK == began.SDK {
		return nil
	}
	return problem.New(problem.Local, "session %s belongs to %s (sdk: %s), not to %s (sdk: %s)", session, began.Name, began.SDK, now.Name, now.SDK).
		Hint("%s", hint)
}

func (d *Driver) chooseSetting(ctx context.Context, t *target.Target, live *gateway.Live) (localrun.Setting, error) {
	plan, err := d.loader().ChooseHands(ctx, t, d.options.Sandbox, live != nil)
	setting := localrun.Setting{Hands: plan, Environ: d.environ(), Live: live, Env: d.options.Env}
	if d.options.Lenient {
		setting.Manner = simulator.Manner{Lenient: true, Style: simulator.Tidy}
	}
	return setting, err
}

func (d *Driver) loader() target.Loader {
	return target.Loader{Home: d.options.Home, Environ: d.environ(), Tell: d.options.Feed.Publish}
}

func (d *Driver) openSession(ctx context.Context, log *store.Writer, setting localrun.Setting) (err error) {
	d.session, err = localrun.Open(ctx, log, localrun.SessionOptions{
		Runtime: d.target.Runtime, Setting: setting, StallWarning: d.options.StallWarning,
		Feed: d.options.Feed, ShowLog: d.options.ShowLog, Hold: &d.hold, AfterBrain: d.afterBrain,
	})
	if err != nil {
		return err
	}
	if d.options.Fork && d.target.Project != nil {
		if err := d.session.SetSkills(d.target.Skills); err != nil {
			return err
		}
	}
	if d.savedSkills != describeSkills(d.session.Skills(), nil) && d.target.Project != nil {
		d.noticef("this session keeps the skills that it began with, until a skill is saved while dev runs")
	}
	if err := d.warnOfLostVariables(setting.Env); err != nil {
		d.warnf("reading the trace of the last turn: %v", err)
	}
	if err := store.New(d.options.Home).Tidy(ctx); err != nil {
		d.warnf("cleaning up after an oc that was killed: %v", err)
	}
	return d.copyWorkspace(ctx, log)
}
