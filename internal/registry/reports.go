package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// maxReports is how many of a version's reports are read, the newest first.
const maxReports = 50

// Conformance is what a Report says.
type Conformance struct {
	OK bool `json:"ok"`
	// Subject is what was checked: "image" or "source".
	Subject string `json:"subject"`
	Strict  bool   `json:"strict"`
	// These say how it was made. An early oc left them out.
	OC        string    `json:"oc,omitempty"`
	Platform  string    `json:"platform,omitempty"`
	Sandbox   string    `json:"sandbox,omitempty"`
	CheckedAt time.Time `json:"checked_at,omitzero"`

	Checks []CheckResult `json:"checks"`

	raw json.RawMessage
}

// CheckResult is one line of a Report.
type CheckResult struct {
	ID         string  `json:"id"`
	Level      string  `json:"level"`
	Status     string  `json:"status"`
	Message    string  `json:"message"`
	Hint       string  `json:"hint"`
	Accepted   bool    `json:"accepted,omitempty"`
	DurationMS float64 `json:"duration_ms"`
}

// Deep reports whether the deep checks are among the report's.
func (c *Conformance) Deep() bool {
	return slices.ContainsFunc(c.Checks, func(check CheckResult) bool { return strings.HasPrefix(check.ID, "deep.") })
}

// idsWith lists the checks that have one of the statuses, but for those that the project accepts.
func (c *Conformance) idsWith(statuses ...string) (ids []string) {
	for _, check := range c.Checks {
		if !check.Accepted && slices.Contains(statuses, check.Status) {
			ids = append(ids, check.ID)
		}
	}
	return ids
}

// objections are the checks that speak against a release.
func (c *Conformance) objections(strict bool) []string {
	if strict {
		return c.idsWith("fail", "warn")
	}
	return c.idsWith("fail")
}

// answers reports whether c is a pass that has made these checks of another report, on as true a subject.
func (c *Conformance) answers(other *Conformance, ids []string) bool {
	passed := c.idsWith("pass")
	return c.OK && (c.Subject == "image" || c.Subject == other.Subject) && !slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(passed, id) })
}

// reports are those of one version, the oldest first.
type reports []*Conformance

// readReports takes the documents in the order in which they were attached, which counts where they give no time.
func (r *Repository) readReports(documents [][]byte) (all reports, err error) {
	for _, document := range documents {
		report, err := decode[Conformance](r, Report, document)
		if err != nil {
			return nil, err
		}
		report.raw = document
		all = append(all, report)
	}
	slices.SortStableFunc(all, func(a, b *Conformance) int { return a.CheckedAt.Compare(b.CheckedAt) })
	return all, nil
}

// attachedReports are anyone's who may write to the repository.
func (r *Repository) attachedReports(ctx context.Context, list referrers) (reports, error) {
	documents, err := r.attached(ctx, list, Report, maxReports)
	if err != nil {
		return nil, err
	}
	return r.readReports(documents)
}

// failure returns the newest report whose objections no later one has answered, or nil.
func (all reports) failure(strict bool) *Conformance {
	for i, report := range slices.Backward(all) {
		ids := report.objections(strict)
		objects := len(ids) > 0 || !report.OK && (strict || !report.Strict)
		if objects && !slices.ContainsFunc(all[i+1:], func(later *Conformance) bool { return later.answers(report, ids) }) {
			return report
		}
	}
	return nil
}

// counted is the report that speaks for the version: a failure that stands, or else the newest of the most thorough passes.
func (all reports) counted() *Conformance {
	best := all.failure(false)
	if best != nil {
		return best
	}
	rank := func(c *Conformance) (points int) {
		for _, merit := range []bool{c.OK, c.Subject == "image", c.Deep()} {
			if points *= 2; merit {
				points++
			}
		}
		return points
	}
	for _, report := range all {
		if best = cmp.Or(best, report); rank(report) >= rank(best) {
			best = report
		}
	}
	return best
}

// cover reports whether attaching another report would tell nothing new.
func (all reports) cover(other *Conformance) bool {
	settled := other.OK && all.failure(other.Strict) == nil
	return slices.ContainsFunc(all, func(c *Conformance) bool {
		same := c.OC == other.OC && (c.Strict || !other.Strict) && (c.Deep() || !other.Deep()) && slices.Equal(c.idsWith("warn"), other.idsWith("warn"))
		return string(c.raw) == string(other.raw) || settled && same && c.answers(other, other.idsWith("pass"))
	})
}
