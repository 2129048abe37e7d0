package validate

import (
	"cmp"
	"time"
)

// judge returns nil if a check's rule holds.
type judge func(*checkRun) *finding

// checkRun is one check's use of the suite.
type checkRun struct {
	*suite
	// took adds up the trials that the check has looked at.
	took time.Duration
}

// on judges by the evidence of one trial.
func on[T any](staged trial[T], decide func(*T) *finding) judge {
	return func(c *checkRun) *finding {
		seen, run := staged()
		if c.took += run.took; seen == nil {
			return skip("the run was abandoned")
		}
		found := decide(seen)
		if found == nil {
			return nil
		}
		own := *found
		own.afterRefusal, own.evidence = run.refused, cmp.Or(own.evidence, evidence{dir: run.dir})
		return &own
	}
}

// also applies a check to a further trial, if the brain gets that far. Only a breach there counts.
func also[T any](staged trial[T], decide func(*T) *finding) judge {
	return func(c *checkRun) *finding {
		if first, _ := c.trials.first(); first == nil || first.turn.unfinished() != nil {
			return nil
		}
		if found := on(staged, decide)(c); found != nil && found.status != Skip {
			return found
		}
		return nil
	}
}

// each combines judges. The first finding stands, and the rest do not run.
func each(judges ...judge) judge {
	return func(c *checkRun) *finding {
		for _, next := range judges {
			if found := next(c); found != nil {
				return found
			}
		}
		return nil
	}
}
