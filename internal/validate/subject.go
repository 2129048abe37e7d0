package validate

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/target"
)

// Prepare makes a target ready, and returns the options for a run on it. With a
// url, the brain is running already, and the target only gives its settings.
func Prepare(ctx context.Context, loader target.Loader, t *target.Target, sandbox hands.Engine, url string) (o Options, err error) {
	o = Options{Subject: SubjectImage, Dir: filepath.Join(loader.Home, "tmp"), Warn: func(message string) { loader.Tell(feed.Warning(message)) }}
	if t.Project != nil {
		o.Subject = SubjectSource
	}
	if url != "" {
		o.Subject, o.URL = SubjectURL, strings.TrimRight(url, "/")
		// No tool runs for such a brain, so it needs no sandbox.
		o.Hands, err = hands.Choose(ctx, hands.Request{Engine: hands.Host, Environ: loader.Environ})
	} else if o.Hands, err = loader.ChooseHands(ctx, t, sandbox, false); err == nil {
		if err = loader.Build(ctx, t); err == nil {
			t.Skills, err = t.LoadSkills()
		}
	}
	if err != nil {
		return Options{}, err
	}
	// An image has no launcher until it is unpacked.
	o.Runtime, o.Environ = t.Runtime, loader.Environ
	return o, os.MkdirAll(o.Dir, 0o700)
}
