// Package rules holds a model request to what its provider accepts. Each rule
// is a small value with a source. What no source confirms is accepted.
package rules

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// Rule is one reason for which a provider refuses a request. Its texts are Markdown, with no markup but code spans.
type Rule struct {
	// ID is the table's name, a slash and the rule's own.
	ID        string
	Says, Fix string
	Source    string
	// Status and Code are the provider's.
	Status int
	Code   string

	check func(*request) *flaw
}

// Table holds the rules of one API at one provider, in the order in which they are tried.
type Table struct {
	Name, Title string
	Rules       []Rule
}

// Tables lists every rule.
func Tables() []Table {
	return []Table{messagesTable(), responsesTable(), chatTable(), deepSeekTable(), managedTable()}
}

// Named finds a rule by its ID.
func Named(id string) (Rule, bool) {
	for _, table := range Tables() {
		if i := slices.IndexFunc(table.Rules, func(rule Rule) bool { return rule.ID == id }); i >= 0 {
			return table.Rules[i], true
		}
	}
	return Rule{}, false
}

func newTable(name, title string, groups ...[]Rule) Table {
	t := Table{Name: name, Title: title, Rules: slices.Concat(groups...)}
	for i, rule := range t.Rules {
		t.Rules[i].ID, t.Rules[i].Status = name+"/"+rule.ID, cmp.Or(rule.Status, http.StatusBadRequest)
	}
	return t
}

// Setting is what a request is judged in.
type Setting struct {
	// Key must be in the request, unless it is empty.
	Key string
	// Foreign means that the conversation may hold the ids and signatures of a live provider, or of an earlier oc.
	Foreign bool
	// AnyModel leaves out the rules that go by the model's name.
	AnyModel bool
}

// request is a request under examination.
type request struct {
	wire.Request
	Setting
	model models.Model
	// The rest is worked out once, for the rules that share it.
	shaped  []shaped
	blocks  []block
	items   []item
	pairing pairing
}

// Check returns the first rule that r breaks, or nil.
func Check(r wire.Request, setting Setting) *Refusal {
	examined, table := examine(r, setting)
	return table.firstBroken(examined)
}

func (t Table) firstBroken(r *request) *Refusal {
	for _, rule := range t.Rules {
		if found := rule.check(r); found != nil && !rule.waivedFor(r.Request) {
			return newRefusal(r.API, rule, found)
		}
	}
	return nil
}

func examine(r wire.Request, setting Setting) (*request, Table) {
	examined := &request{Request: r, Setting: setting}
	if !setting.AnyModel {
		examined.model = models.Named(r.Model)
	}
	switch r.API {
	case wire.Messages:
		examined.readMessages()
		return examined, messagesTable()
	case wire.Responses:
		examined.readResponses()
		return examined, responsesTable()
	}
	examined.readChat()
	if models.Named(r.Model).DeepSeek() {
		return examined, deepSeekTable()
	}
	return examined, chatTable()
}

// first returns the flaw of the first value that has one.
func first[T any](values []T, check func(T) *flaw) *flaw {
	for _, value := range values {
		if found := check(value); found != nil {
			return found
		}
	}
	return nil
}

// pairing holds the first flaw of each kind in how calls and results go together.
type pairing struct{ reusedID, secondResult, strayResult, unanswered *flaw }

// note keeps a flaw only if it is the conversation's first, since the others follow from that.
func (p *pairing) note(kind **flaw, found *flaw) {
	if *p == (pairing{}) {
		*kind = found
	}
}

// Sources that several rules have.
const (
	anthropicDocs   = "https://platform.claude.com/docs/en/"
	anthropicErrors = anthropicDocs + "api/errors"
	anthropicTypes  = "The types in `@anthropic-ai/sdk` 1.25.0"
	openAITypes     = "The types in `openai` 7.59.0"
	gitHub          = "https://github.com/"
	quoted          = "Public source code quotes the error"
)
