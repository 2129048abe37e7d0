package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/target"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/validate"
)

// attachFlags let validate add its report to a published version.
type attachFlags struct {
	signFlags
	attach bool
}

func (f *attachFlags) registerAttach(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.attach, "attach", false, "add the report, pass or fail, to the published version that REF names")
	f.registerSign(cmd, "with --attach, sign the image and attest the report, by running cosign")
}

func (f attachFlags) checkAttach(cmd *cobra.Command) error {
	if f.sign && !f.attach {
		return problem.New(problem.Local, "--sign is for a report that is attached").Hint("add --attach")
	}
	for _, flag := range []string{"only", "url", "env", "env-file", "managed"} {
		if f.attach && cmd.Flags().Changed(flag) {
			return problem.New(problem.Local, "an attached report is of all the checks, on the image as it is, so --attach cannot go with --%s", flag).
				Hint("leave out one of the two")
		}
	}
	return f.checkSign(cmd)
}

// attacher finds what would keep a report from being attached, before any check is made. It returns what attaches one.
func (a *app) attacher(ctx context.Context, t *target.Target, f validateOptions) (func(*validate.Report) error, error) {
	if !f.attach {
		return func(*validate.Report) error { return nil }, nil
	}
	if t.Origin.Image == "" {
		return nil, problem.New(problem.Local, "--attach needs a published version, and this is a project's source").
			Hint("name the version, as in local/%s:%s; `oc runtime push` attaches its own report", t.Config.Name, t.Config.Version)
	}
	client, err := a.registryClient()
	if err != nil {
		return nil, err
	}
	repository, digest, err := client.OpenAt(t.Origin.Image)
	if err == nil && f.sign {
		err = repository.CheckSignable("--sign")
	}
	if err == nil {
		err = repository.CheckAccess(ctx)
	}
	if err != nil {
		return nil, err
	}
	gate := a.readingGate(".")
	if gate.Signer != nil && !f.sign {
		a.ui.Warnf("under release.verify a report counts only if it is attested, which takes --sign")
	}
	if f.scenarios == "" {
		a.ui.Warnf("this report has no scenarios, since an image holds none; --scenarios names them")
	}
	signer, err := a.signer(ctx, f.signFlags, gate)
	return func(report *validate.Report) error {
		if _, onlySkipped := report.Blocking(); onlySkipped {
			a.ui.Warnf("the report is not attached, since checks that were not made are neither a pass nor a failure")
			return nil
		}
		content, err := json.Marshal(report.Portable())
		if err == nil {
			err = repository.AddReport(ctx, digest, content, signer)
		}
		if err == nil && !a.ui.JSON {
			a.ui.Eprintln(fmt.Sprintf("%s the report to %s", a.ui.ErrStyle.Good("Attached"), phrase.Safe(t.Origin.Image)))
		}
		return err
	}, err
}
