package localrun

import (
	"fmt"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
)

// modelRefused explains a broken rule, once in a turn.
func (s *Session) modelRefused(a *attempt, refusal *gateway.Refusal) {
	when := a.describeMoment()
	if s.options.OnRefusal != nil {
		s.options.OnRefusal(refusal, when)
	}
	explanation := fmt.Sprintf("a provider refuses the brain's model request, %s\nexpected: %s\ngot: %s\nfix: %s", when, refusal.Expected(), refusal.Found(), refusal.Rule.Fix)
	if a == nil {
		s.warnings.Say(explanation)
		return
	}
	a.mu.Lock()
	a.refusedFor = &refusal.Rule
	a.mu.Unlock()
	if _, explained := a.broken.LoadOrStore(refusal.Rule.ID, true); !explained {
		s.warnf("%s", explanation)
	}
}

// describeMoment says what led up to now. The attempt is nil between turns.
func (a *attempt) describeMoment() string {
	switch {
	case a == nil:
		return "between two turns"
	case a.number > 1:
		return fmt.Sprintf("in attempt %d at this turn", a.number)
	case a.before == "":
		return "in the session's first turn"
	case a.before == contract.YieldCompleted:
		return "in a later turn of the session"
	case a.before == contract.YieldCanceled:
		return "in the turn after one that was canceled"
	}
	return fmt.Sprintf("in the turn after one that ended with %s", a.before)
}
