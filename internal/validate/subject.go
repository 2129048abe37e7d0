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
	o = Options{
		Subject: SubjectImage, Origin: t.Origin, Home: loader.Home, Dir: filepath.Join(loader.Home, "tmp"),
		Warn: func(message string) { loader.Tell(feed.Warning(message)) },
	}
	if t.Project != nil {
		o.Subject = SubjectSource
	}
	if url != "" {
		o.Subject, o.URL, o.Environ = SubjectURL, strings.TrimRight(url, "/"), loader.Environ
		o.Origin.Name = o.URL
		// No tool runs for such a brain, so it needs no sandbox.
		o.Hands, err = hands.Choose(ctx, hands.Request{Engine: hands.Host, Environ: loader.Environ})
	} else {
		o.Setting, err = loader.Ready(ctx, t, sandbox)
	}
	if err != nil {
		return Options{}, err
	}
	o.Runtime = t.Runtime // an image has no launcher until it is unpacked
	return o, os.MkdirAll(o.Dir, 0o700)
}
