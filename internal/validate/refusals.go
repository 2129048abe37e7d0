package validate

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
)

// refused is a request that broke a provider's rule, and the turns that led up to it.
type refused struct {
	*gateway.Refusal
	sent     string
	evidence evidence
}

func (r refused) finding() *finding {
	return &finding{sent: r.sent, expected: r.Expected(), got: r.Found(), fix: r.Rule.Fix, ownRefusal: true, evidence: r.evidence}
}

// simplerThan prefers what took the fewest turns, and does not depend on which trial came first.
func (r refused) simplerThan(other refused) bool {
	return len(r.sent) < len(other.sent) || len(r.sent) == len(other.sent) && r.sent < other.sent
}

// refusals keeps the simplest case of each broken rule. It is safe for concurrent use.
type refusals struct {
	mu     sync.Mutex
	byRule map[string]refused
}

func (l *refusals) add(r refused) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byRule == nil {
		l.byRule = map[string]refused{}
	}
	if kept, ok := l.byRule[r.Rule.ID]; !ok || r.simplerThan(kept) {
		l.byRule[r.Rule.ID] = r
	}
}

func (l *refusals) rules() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.byRule))
}

// finding explains the simplest case, and names the other rules. It is nil if none was broken.
func (l *refusals) finding() *finding {
	rules := l.rules()
	if len(rules) == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	simplest := l.byRule[rules[0]]
	for _, rule := range rules {
		if l.byRule[rule].simplerThan(simplest) {
			simplest = l.byRule[rule]
		}
	}
	found := simplest.finding()
	if others := slices.DeleteFunc(rules, func(rule string) bool { return rule == simplest.Rule.ID }); len(others) > 0 {
		found.got += "\nother requests broke " + strings.Join(others, ", ")
	}
	return found
}
