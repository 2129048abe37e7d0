// Package translate finds, in an SDK's native events, what a session records:
// the assistant's text, and the turn's usage and outcome.
package translate

import (
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
)

// Translator reads the steps of one attempt at a turn.
type Translator interface {
	// Step returns the assistant's texts in a step. Reasoning is never among them.
	Step(contract.Step) []contract.Text
	// Result sums up the steps so far.
	Result() Result
}

// Result is what a stream says of the attempt as a whole.
type Result struct {
	// Model is empty if the SDK does not name it.
	Model string
	Usage contract.Usage
	// Failed means that the SDK gave up, not that it recovered or reached the step cap.
	Failed  bool
	Message string
}

// Totals are the running counts of an SDK's conversation, from which a turn's
// own share is worked out. They belong with the state that holds the
// conversation, and are stored with it.
type Totals struct {
	Conversation string         `json:"conversation,omitempty"`
	Usage        contract.Usage `json:"usage"`
	CostUSD      float64        `json:"cost_usd,omitempty"`
}

// enter starts the counts afresh unless they are of this conversation.
func (t *Totals) enter(conversation string) {
	if t.Conversation != conversation {
		*t = Totals{Conversation: conversation}
	}
}

// New returns the translator for an SDK. It reads and updates totals.
func New(sdk contract.SDK, totals *Totals) Translator {
	switch sdk {
	case contract.SDKClaude:
		return &claude{totals: totals}
	case contract.SDKCodex:
		return &codex{totals: totals}
	case contract.SDKPi:
		return &pi{}
	default:
		return custom{}
	}
}

// custom stands for an SDK whose events nobody can read.
type custom struct{}

func (custom) Step(contract.Step) []contract.Text { return nil }
func (custom) Result() Result                     { return Result{} }

// decode fills what it can: one field of an unexpected type must not hide the rest.
func decode[T any](msg contract.Raw) T {
	var native T
	_ = contract.Decode(msg, &native) // its line was JSON, so it can only be missing
	return native
}

// block is an item of a message's content, as both Claude and pi write it.
type block struct {
	Type string        `json:"type"`
	Text contract.Text `json:"text"`
}

// hasText is false of a blank one, which the platform passes over. A long one is taken on trust.
func (b *block) hasText() bool {
	const short = 1 << 10
	return len(b.Text) > short || strings.TrimSpace(b.Text.Start()) != ""
}

// texts are those of a message's content. Its other blocks take no memory, however many they are.
type texts []contract.Text

func (t *texts) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if *t = nil; decoder.PeekKind() != '[' {
		return decoder.SkipValue()
	}
	_, err := decoder.ReadToken()
	for item := new(block); err == nil && decoder.PeekKind() != ']'; *item = (block{}) {
		if decoder.PeekKind() != '{' {
			err = decoder.SkipValue()
		} else if err = json.UnmarshalDecode(decoder, item); item.Type == "text" && item.hasText() {
			*t = append(*t, item.Text)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

// countNames are an SDK's names for the four counts.
type countNames struct{ input, output, cacheCreation, cacheRead string }

// maxCount is far above any real count, and far enough below the limit of
// int64 for sums to be safe.
const maxCount = 1e12

// read follows the platform: a missing count is zero, and one invalid count
// makes the whole observation unreported. So does having no count at all.
func (n countNames) read(observation any) contract.Usage {
	fields, _ := observation.(map[string]any)
	var usage contract.Usage
	for name, count := range map[string]*int64{
		n.input: &usage.Input, n.output: &usage.Output, n.cacheCreation: &usage.CacheCreation, n.cacheRead: &usage.CacheRead,
	} {
		if fields[name] == nil {
			continue
		}
		value, ok := amount(fields[name])
		if !ok || value != math.Trunc(value) {
			return contract.Usage{}
		}
		*count, usage.Reported = int64(value), true
	}
	return usage
}

// amount returns a JSON value that can be a count or a cost.
func amount(value any) (float64, bool) {
	number, ok := value.(float64)
	return number, ok && number >= 0 && number <= maxCount
}

// rawUsage decodes an observation apart from its event. A number too large to
// decode then spoils the observation instead of passing as a missing count.
type rawUsage struct{ value any }

func (u *rawUsage) UnmarshalJSON(data []byte) error {
	const maxBytes = 64 << 10 // as maps, it takes many times that
	if len(data) > maxBytes || json.Unmarshal(data, &u.value, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		u.value = nil
	}
	return nil
}
