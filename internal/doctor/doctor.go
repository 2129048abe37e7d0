// Package doctor finds out what a machine and a project lack. Wherever it can
// it asks the code that will do the real work, so that the two agree.
package doctor

import (
	"context"
	"slices"
	"sync"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

// Status says how much a finding matters.
type Status string

const (
	// Pass is something that works.
	Pass Status = "pass"
	// Note is something absent that nothing here needs.
	Note Status = "note"
	// Warn stops some commands, but not a scripted dry run.
	Warn Status = "warn"
	// Fail stops even that.
	Fail Status = "fail"
)

// Finding is the state of one thing that oc depends on.
type Finding struct {
	ID      string `json:"id"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Report is all the findings. It is OK if none is a Fail.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"checks"`
}

// With returns the IDs of the findings that have a status.
func (r Report) With(status Status) []string {
	var ids []string
	for _, finding := range r.Findings {
		if finding.Status == status {
			ids = append(ids, finding.ID)
		}
	}
	return ids
}

// Request says what to examine.
type Request struct {
	// Dir must hold a project. If it is empty, the current folder may.
	Dir string
	// Home finds or makes OC_HOME.
	Home    func() (string, error)
	Environ []string
}

// Examine looks at everything at once, since engines and registries can be slow to answer.
func Examine(ctx context.Context, r Request) Report {
	home, homeFinding := examineHome(r.Home)
	p, projectFinding := examineProject(r.Dir)

	var sandbox, programs, registries []Finding
	var group sync.WaitGroup
	group.Go(func() { sandbox = examineSandbox(ctx, p, r.Environ) })
	group.Go(func() { programs = examinePrograms(ctx, p, r.Environ) })
	if p != nil && homeFinding.Status == Pass {
		group.Go(func() { registries = examineRegistries(ctx, p, home, r.Environ) })
	}
	group.Wait()

	report := Report{Findings: slices.Concat([]Finding{homeFinding}, sandbox, programs, []Finding{projectFinding}, registries)}
	report.OK = len(report.With(Fail)) == 0
	return report
}

// judge passes with a message, unless there is an error to give the status to.
func judge(id, message string, err error, status Status) Finding {
	if err != nil {
		return Finding{ID: id, Status: status, Message: err.Error(), Hint: problem.HintOf(err)}
	}
	return Finding{ID: id, Status: Pass, Message: message}
}

func examineHome(find func() (string, error)) (string, Finding) {
	home, err := find()
	if err == nil {
		err = checkWritable(home)
	}
	return home, judge("home", home, err, Fail)
}

func checkWritable(dir string) error {
	if err := fsutil.TryWriting(dir, 1); err != nil {
		return problem.New(problem.Local, "cannot write to oc's data folder: %w", err).
			Hint("make yourself the owner of %s, or set OC_HOME to a folder that you can write", dir)
	}
	return nil
}
