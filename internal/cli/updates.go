package cli

import (
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/target"
)

// updateView shows all of a feed but its events.
type updateView struct {
	*app
	stopSpinner func()
}

func (v *updateView) show(update feed.Update) {
	switch update := update.(type) {
	case feed.Step:
		v.ui.Progressf("%s", update)
	case feed.Notice:
		v.ui.Noticef("%s", update)
	case feed.Warning:
		v.ui.Warnf("%s", update)
	case feed.Log:
		v.ui.Log(string(update))
	case feed.Failure:
		v.report(update.Err)
	case feed.Busy:
		v.stopSpinner = v.spin(update.What)
	case feed.Idle:
		v.stopSpinner()
	}
}

func (a *app) spin(what string) (stop func()) {
	return a.ui.Live(func(spinner string) []string { return []string{spinner + " " + a.ui.ErrStyle.Faint(what)} })
}

// loader opens targets, and shows what that takes.
func (a *app) loader() (target.Loader, error) {
	home, err := a.home()
	return target.Loader{Home: home, Environ: a.environ, Tell: (&updateView{app: a}).show}, err
}
