// Package trace keeps all that crosses a rig, on one clock, in two files of the rig's folder.
package trace

import (
	"encoding/json"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// The types of record. The body of the first three is the brain's or the adapter's JSON as it
// was sent, or a string if that was no JSON.
const (
	TypeTurnRequest  = "turn.request"
	TypeStep         = "step"
	TypeModelRequest = "model.request"
	TypeModelReply   = "model.reply"
	TypeToolRequest  = "tool.request"
	TypeToolResult   = "tool.result"
	TypeLog          = "log"
)

// Scope is the attempt that a record belongs to. Between turns it is the zero value.
type Scope struct {
	TurnID  string `json:"turn_id"`
	Turn    int    `json:"turn"`
	Attempt int    `json:"attempt"`
}

// Record is an entry of the trace, less its body, which Reader.Body loads.
type Record struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"ts"`
	Scope
	Type string `json:"type"`
	// CallID is shared by a request and its answer.
	CallID string `json:"call_id"`
	// API and Side are for a model request. A side request is no step of the agent's loop.
	API  wire.API `json:"api,omitempty"`
	Side bool     `json:"side,omitempty"`

	// start, body and end are offsets of its line.
	start, body, end int64
}

// Size is that of the body, but for a model request, whose parts lie elsewhere.
func (r Record) Size() int64 { return r.end - r.body - 1 }

// IsMainRequest reports whether the record is a step of the agent's loop.
func (r Record) IsMainRequest() bool { return r.Type == TypeModelRequest && !r.Side }

// Log is the body of a log record: a line.
type Log struct {
	Text string `json:"text"`
	// Adapter marks a note of oc's own, such as how an attempt ended.
	Adapter bool `json:"adapter,omitempty"`
	// Fault is set in the note of one that was staged.
	Fault *scenario.Strike `json:"fault,omitempty"`
}

// ToolRequest is the body of tool.request.
type ToolRequest struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
}

// ToolResult is the body of tool.result. Result is what the brain was given.
type ToolResult struct {
	Outcome  contract.ToolOutcome `json:"outcome"`
	IsError  bool                 `json:"is_error"`
	Result   string               `json:"result"`
	ExitCode *int                 `json:"exit_code,omitempty"`
}

// ModelReply is the body of model.reply.
type ModelReply struct {
	// Status is 0 if nobody waited for the answer.
	Status int    `json:"status"`
	ID     string `json:"id,omitempty"`

	Thinking       string        `json:"thinking,omitempty"`
	HiddenThinking bool          `json:"hidden_thinking,omitempty"`
	Text           string        `json:"text,omitempty"`
	Calls          []ToolRequest `json:"calls,omitempty"`
	Empty          bool          `json:"empty,omitempty"`
	Refusal        bool          `json:"refusal,omitempty"`
	Cut            scenario.Cut  `json:"cut,omitempty"`

	Error        *contract.Failure `json:"error,omitempty"`
	RetryAfterMS *int64            `json:"retry_after_ms,omitempty"`
	// Refused means that no model was asked. Rule is the provider's rule that the request broke, at Path.
	Refused bool   `json:"refused,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Path    string `json:"path,omitempty"`

	Usage        contract.Usage `json:"usage"`
	FirstTokenMS float64        `json:"first_token_ms"`
	DurationMS   float64        `json:"duration_ms"`
}
