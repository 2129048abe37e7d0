package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/dustin/go-humanize"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush"
	"github.com/oc-runtime/oc/internal/validate"
)

// buildCheck is the validation in a push.
type buildCheck struct {
	validateOptions
	skip, again bool
	// passes keeps the report of each image that has passed. One in a repository could be anyone's.
	passes *cache.Cache
	reused bool
}

// validateBuild proves a build and returns its report, or fails.
func (a *app) validateBuild(ctx context.Context, p *project.Project, built *runtimepush.Built, c *buildCheck) ([]byte, error) {
	// The slower pace of a build would only cost time here.
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	loader, err := a.loader()
	if err != nil {
		return nil, err
	}
	t, err := loader.Built(ctx, p, built.HostImage())
	if err != nil {
		return nil, err
	}
	defer t.Close()
	c.source = p
	plan, run, err := a.prepareChecks(ctx, loader, t, c.validateOptions)
	if err != nil {
		return nil, err
	}
	// key is empty if a pass cannot be kept. The source runs with whatever this machine has.
	key := func() string {
		if run.Subject != validate.SubjectImage {
			return ""
		}
		inputs, err := plan.Inputs(ctx, run)
		if err != nil {
			return "" // the checks meet the same file, and say what is wrong with it
		}
		return built.Digest.String() + " " + inputs
	}
	before := key()
	var content json.RawMessage
	if report := new(validate.Report); before != "" && !c.again && c.passes.Load(cache.Reports, before, &content) && json.Unmarshal(content, report) == nil && report.OK {
		c.reused, report.Deep, report.Command = true, nil, "validate"
		a.ui.Noticef("this image passed the same checks before (%s); --revalidate runs them again", humanize.Time(report.CheckedAt))
		return content, a.concludeBuild(report, nil, p, c.validateOptions)
	}
	report, runErr := a.runChecks(ctx, plan, run)
	if report == nil {
		return nil, runErr
	}
	if content, err = json.Marshal(report.Portable()); err != nil {
		return nil, err
	}
	// A failure is kept too, in the place of any pass.
	if before != "" && runErr == nil && (!report.OK || key() == before) {
		if err := c.passes.Store(cache.Reports, before, content); err != nil {
			return nil, err
		}
	}
	return content, a.concludeBuild(report, runErr, p, c.validateOptions)
}

// concludeBuild shows a report, and fails unless it is a pass.
func (a *app) concludeBuild(report *validate.Report, runErr error, p *project.Project, checks validateOptions) error {
	a.showBuildReport(report)
	if err := cmp.Or(runErr, a.exportReport(report, "")); err != nil {
		return err
	}
	err := reportError(report, checks)
	if err == nil {
		return nil
	}
	failure, command := problem.New(problem.Runtime, "%w, so nothing was published", err), "oc runtime validate"
	if checks.strict {
		command += " --strict"
	}
	if checks.deep {
		command += fmt.Sprint(" --deep --seed=", checks.seed)
	}
	if _, onlySkipped := report.Blocking(); report.Subject == validate.SubjectImage && !onlySkipped {
		failure = failure.Hint("if `%s` passes on the source, the image lacks something or cannot write where the source can; "+
			"to try it, run `oc runtime build --output oci:DIR` and `oc runtime dev oci:DIR:%s`. After a power cut, try `oc runtime cache prune` first", command, p.Version)
	}
	return failure
}

// showBuildReport leaves stdout to push's own result.
func (a *app) showBuildReport(report *validate.Report) {
	if !a.ui.JSON {
		showBreaches(report, a.ui.ErrStyle, 0, a.ui.Eprintln)
		return
	}
	for _, result := range report.Checks {
		if result.Breached() {
			a.ui.Warnf("%s: %s", result.ID, result.Message)
		}
		for _, failure := range result.Failures {
			a.ui.Noticef("to see %s fail again: %s", result.ID, failure.Replay)
		}
	}
}
