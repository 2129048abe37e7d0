package validate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// ReportVersion is the format of a Report's JSON.
const ReportVersion = 1

// Subject is the form in which a brain was checked.
type Subject string

// A brain is started from its source or its image, or is already running.
const (
	SubjectSource Subject = "source"
	SubjectImage  Subject = "image"
	SubjectURL    Subject = "url"
)

// Status is a check's verdict.
type Status string

// Skip means that the check could not be made.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Warn Status = "warn"
	Skip Status = "skip"
)

// Report is the outcome of a run.
type Report struct {
	Version int     `json:"version"`
	OK      bool    `json:"ok"`
	Subject Subject `json:"subject"`
	// Name is the runtime's name and version, or its URL.
	Name   string `json:"name"`
	Strict bool   `json:"strict"`
	Provenance
	Checks []Result `json:"checks"`
	// LeftOut counts the checks that were not selected.
	LeftOut    int     `json:"left_out"`
	DurationMS float64 `json:"duration_ms"`
	// Deep is the search for faults, if there was one.
	Deep *explore.Result `json:"deep,omitempty"`
	// Command is the one that makes such a report.
	Command string `json:"-"`
}

// Provenance says which oc made a report, where and when.
type Provenance struct {
	// OC is its version.
	OC       string `json:"oc,omitempty"`
	Platform string `json:"platform,omitempty"`
	// Sandbox is the engine that tools ran in.
	Sandbox   hands.Engine `json:"sandbox,omitempty"`
	CheckedAt time.Time    `json:"checked_at,omitzero"`
}

// Result is the verdict of one check.
type Result struct {
	ID     string `json:"id"`
	Level  Level  `json:"level"`
	Status Status `json:"status"`
	// Message is what came back, or why the check was skipped.
	Message string `json:"message"`
	// Hint is the fix.
	Hint     string `json:"hint"`
	Sent     string `json:"sent,omitempty"`
	Expected string `json:"expected,omitempty"`
	// Misses are a scenario's expectations that did not hold, and Place is where the first is written.
	scenario.Place
	Misses []expect.Miss `json:"misses,omitempty"`
	// Failures are a deep check's, each with a scenario. Untried is what its search had left when it stopped for one.
	Failures []explore.Failure `json:"failures,omitempty"`
	Untried  string            `json:"untried,omitempty"`
	// Session was kept to show the failure, in Turn unless that is 0, and Open is the command that shows it.
	Session string `json:"session,omitempty"`
	Turn    int    `json:"-"`
	Open    string `json:"-"`
	// Accepted means that the project lists the check as known not to pass.
	Accepted bool `json:"accepted,omitempty"`
	// Inapplicable marks a skip whose rule is about something that the brain does not do.
	Inapplicable bool `json:"inapplicable,omitempty"`
	// Incomplete marks a skip of a check that was begun and not finished.
	Incomplete bool `json:"incomplete,omitempty"`
	// DurationMS is that of the trials behind the verdict, which other checks share.
	DurationMS float64 `json:"duration_ms"`
}

// Breached reports whether the check was made, and its rule did not hold.
func (r Result) Breached() bool { return r.Status == Fail || r.Status == Warn }

// Field is a labelled part of a failure.
type Field struct{ Label, Text string }

const traceLabel, replayLabel = "trace", "replay"

// IsCommand reports whether the text is to be copied.
func (f Field) IsCommand() bool { return f.Label == traceLabel || f.Label == replayLabel }

// parts are a scenario's misses, or else the one way in which the check failed.
func (r Result) parts() []expect.Miss {
	if len(r.Misses) > 0 {
		return r.Misses
	}
	return []expect.Miss{{Expected: r.Expected, Got: r.Message}}
}

// Fields sets out a failure or a warning.
func (r Result) Fields() []Field {
	fields := []Field{{"sent", r.Sent}}
	for _, miss := range r.parts() {
		fields = append(fields, Field{"at", miss.Place.String()}, Field{"expected", miss.Expected}, Field{"got", miss.Got})
	}
	if fields = append(fields, Field{"fix", r.Hint}); len(r.Failures) > 0 {
		fields = nil
	}
	for _, failure := range r.Failures {
		fields = append(fields, failureFields(failure)...)
	}
	if r.Untried != "" {
		fields = append(fields, Field{"left", r.Untried + ", since the search stops at a failure that costs a wait, at its budget, or at Ctrl-C"})
	}
	fields = append(fields, Field{traceLabel, r.Open})
	return slices.DeleteFunc(fields, func(f Field) bool { return f.Text == "" })
}

// Blocks reports whether a result keeps the report from being OK.
func (r *Report) Blocks(result Result) bool {
	strictly := result.Status == Warn || result.Status == Skip && result.Level == Must && !result.Inapplicable
	return !result.Accepted && (result.Status == Fail || result.Incomplete || r.Strict && strictly)
}

// Blocking returns the IDs of the results that keep the report from being OK.
// Skips count only if nothing else does, since most follow from a failure.
func (r *Report) Blocking() (ids []string, onlySkipped bool) {
	var skipped []string
	for _, result := range r.Checks {
		switch {
		case !r.Blocks(result):
		case result.Status == Skip:
			skipped = append(skipped, result.ID)
		default:
			ids = append(ids, result.ID)
		}
	}
	if len(ids) == 0 {
		return skipped, len(skipped) > 0
	}
	return ids, false
}

// Portable leaves out the paths of this machine, for a report that is published.
func (r Report) Portable() Report {
	r.Checks = slices.Clone(r.Checks)
	for i, result := range r.Checks {
		r.Checks[i].Failures = slices.Clone(result.Failures)
		for n := range result.Failures {
			r.Checks[i].Failures[n].Path, r.Checks[i].Failures[n].Replay = "", ""
		}
	}
	return r
}

// Summary counts the results. It always says how much was not checked.
func (r *Report) Summary() string {
	counts, accepted := map[Status]int{}, 0
	for _, result := range r.Checks {
		if result.Accepted && result.Breached() {
			accepted++
		} else {
			counts[result.Status]++
		}
	}
	parts := []string{fmt.Sprintf("%d passed", counts[Pass]), fmt.Sprintf("%d failed", counts[Fail])}
	if counts[Warn] > 0 {
		parts = append(parts, fmt.Sprintf("%d warned", counts[Warn]))
	}
	if accepted > 0 {
		parts = append(parts, fmt.Sprintf("%d accepted", accepted))
	}
	summary := fmt.Sprintf("%s, %d not checked", strings.Join(parts, ", "), counts[Skip]+r.LeftOut)
	if r.LeftOut > 0 {
		summary += fmt.Sprintf(" (%d left out by --only)", r.LeftOut)
	}
	return summary
}
