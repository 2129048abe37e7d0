package trace

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

// ErrTooLarge means that a turn's calls take more than the caller would hold.
var ErrTooLarge = errors.New("the turn is too large")

// Turn is a turn's calls, each with its answer.
type Turn struct {
	// Number counts from 1.
	Number int
	// Model has side requests too. Tools has the calls of one reply in that reply's order, since they may arrive in any.
	Model []*ModelCall
	Tools []*ToolCall
	// Attempts are in order.
	Attempts []Attempt
}

// Attempt lasts from its first record to its last.
type Attempt struct {
	Number       int
	Began, Ended time.Time
}

// ModelCall is a request, which Reader.Prompt loads, and its reply.
type ModelCall struct {
	Record
	Reply ModelReply
	// Ended is zero while it waits.
	Ended time.Time
	// Made has an entry for each of the reply's calls, which is nil if that did not reach the tools.
	Made []*ToolCall
}

// ToolCall has no Outcome and no Ended while it is open.
type ToolCall struct {
	Record
	ToolRequest
	ToolResult
	Ended time.Time
	// step is the request whose reply it follows, and place is its index there.
	step  *ModelCall
	place int
}

func (c *ToolCall) String() string { return c.ToolRequest.String() }

// Turn returns nil for a turn that has no trace. It reads at most limit bytes of replies and tool calls.
func (r *Reader) Turn(number int, limit int64) (*Turn, error) {
	span, traced := r.Span(number)
	if !traced {
		return nil, nil
	}
	t := &Turn{Number: number}
	type answer struct {
		body any
		at   *time.Time
	}
	answers, step := map[string]answer{}, &ModelCall{}
	for record, err := range r.Records(span) {
		if err == nil && record.Turn != number {
			continue
		}
		if t.extend(record); record.CallID != "" {
			limit -= record.end - record.start
		}
		switch {
		case err != nil:
		case limit < 0:
			err = ErrTooLarge
		case record.Type == TypeModelRequest:
			call := &ModelCall{Record: record}
			if t.Model, answers[record.CallID] = append(t.Model, call), (answer{&call.Reply, &call.Ended}); !record.Side {
				step = call
			}
		case record.Type == TypeToolRequest:
			call := &ToolCall{Record: record, step: step, place: -1}
			t.Tools, answers[record.CallID] = append(t.Tools, call), answer{&call.ToolResult, &call.Ended}
			err = r.Decode(record, &call.ToolRequest)
		case answers[record.CallID].at != nil:
			*answers[record.CallID].at = record.Time
			err = r.Decode(record, answers[record.CallID].body)
			delete(answers, record.CallID)
		}
		if err != nil {
			return nil, err
		}
	}
	t.pair()
	return t, nil
}

// extend leaves an attempt as it is once the next has begun, though its calls may end later.
func (t *Turn) extend(record Record) {
	if record.Attempt > t.lastAttempt() {
		t.Attempts = append(t.Attempts, Attempt{Number: record.Attempt, Began: record.Time})
	}
	if record.Attempt > 0 && record.Attempt == t.lastAttempt() {
		t.Attempts[len(t.Attempts)-1].Ended = record.Time
	}
}

func (t *Turn) lastAttempt() int {
	if len(t.Attempts) == 0 {
		return 0
	}
	return t.Attempts[len(t.Attempts)-1].Number
}

// pair finds the calls that each reply led to: by their arguments, or else, since a brain may change those, by their tool.
func (t *Turn) pair() {
	for _, model := range t.Model {
		model.Made = make([]*ToolCall, len(model.Reply.Calls))
	}
	for _, exact := range []bool{true, false} {
		for _, call := range t.Tools {
			call.claim(call.step, exact)
		}
		// The loop of a subagent may have asked the model meanwhile.
		for _, call := range t.Tools {
			const nearby = 16
			at, _ := slices.BinarySearchFunc(t.Model, call.Seq, func(model *ModelCall, seq int64) int { return cmp.Compare(model.Seq, seq) })
			for _, model := range t.Model[max(0, at-nearby):at] {
				call.claim(model, true)
			}
		}
	}
	slices.SortStableFunc(t.Tools, func(a, b *ToolCall) int { return cmp.Compare(a.step.Seq, b.step.Seq) })
	for _, model := range t.Model {
		t.followReply(model)
	}
}

func (c *ToolCall) claim(model *ModelCall, exact bool) {
	for i, asked := range model.Reply.Calls {
		if c.place < 0 && model.Made[i] == nil && model.Attempt == c.Attempt && asked.Tool == c.Tool && (!exact || asked.String() == c.String()) {
			model.Made[i], c.step, c.place = c, model, i
		}
	}
}

// followReply puts a reply's calls in its order, and leaves the brain's own calls where they are.
func (t *Turn) followReply(model *ModelCall) {
	at, _ := slices.BinarySearchFunc(t.Tools, model.Seq, func(call *ToolCall, seq int64) int { return cmp.Compare(call.step.Seq, seq) })
	for _, call := range model.Made {
		if call == nil {
			continue
		}
		for t.Tools[at].place < 0 {
			at++
		}
		t.Tools[at] = call
		at++
	}
}

// Steps are the main requests of the last attempt.
func (t *Turn) Steps() []*ModelCall {
	return slices.DeleteFunc(slices.Clone(t.Model), func(call *ModelCall) bool { return call.Side || call.Attempt != t.lastAttempt() })
}

// Calls are the tool calls of the last attempt.
func (t *Turn) Calls() []*ToolCall {
	return slices.DeleteFunc(slices.Clone(t.Tools), func(call *ToolCall) bool { return call.Attempt != t.lastAttempt() })
}

// Usage is what the model counted, over all attempts.
func (t *Turn) Usage() (usage contract.Usage) {
	for _, call := range t.Model {
		usage = usage.Plus(call.Reply.Usage)
	}
	return usage
}
