package contract

import (
	"encoding/json"
	"slices"
	"time"
)

// Level says who an event is for. Levels are cumulative.
type Level string

// From the fewest events to the most.
const (
	LevelUser     Level = "user"
	LevelProgress Level = "progress"
	LevelInternal Level = "internal"
)

// Levels lists the levels, from the fewest events to the most.
func Levels() []Level { return []Level{LevelUser, LevelProgress, LevelInternal} }

// Includes reports whether a reader at level l sees events of the other level.
func (l Level) Includes(other Level) bool {
	return slices.Index(Levels(), other) <= slices.Index(Levels(), l)
}

// Event types. EventToolFailed and EventModelCall exist only in a dry run.
const (
	EventUserMessage   = "user.message"
	EventTurnStarted   = "turn.started"
	EventAgentMessage  = "agent.message"
	EventToolCall      = "tool.call"
	EventExecCompleted = "exec.completed"
	EventToolFailed    = "tool.failed"
	EventModelCall     = "model.call"
	EventAgentResult   = "agent.result"
	EventRuntimeError  = "error.runtime"
	EventModelError    = "error.model"
	EventTurnCompleted = "turn.completed"
)

// Event is the envelope of an entry in a session's log.
type Event struct {
	ID      string          `json:"id"`
	Seq     int64           `json:"seq"`
	Time    time.Time       `json:"ts"`
	Session string          `json:"session"`
	TurnID  string          `json:"turn_id"`
	Actor   Actor           `json:"actor"`
	Type    string          `json:"type"`
	Level   Level           `json:"level"`
	Body    json.RawMessage `json:"body"`
}

// Actor is who caused an event. Its type is human, agent or system.
type Actor struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

// BodyOf decodes an event's body. Fields that do not fit T are left empty.
func BodyOf[T any](e Event) T {
	var body T
	_ = unmarshal(e.Body, &body) // the store passes on only bodies that are JSON
	return body
}

// Message is the body of user.message and agent.message.
type Message struct {
	Text          string `json:"text"`
	AwaitingInput bool   `json:"awaiting_input,omitempty"`
}

// LongMessage reads the same body without a copy of its text.
type LongMessage struct {
	Text          Text `json:"text"`
	AwaitingInput bool `json:"awaiting_input"`
}

// TurnStarted is the body of turn.started.
type TurnStarted struct {
	TurnID       string `json:"turn_id"`
	InputFromSeq int64  `json:"input_from_seq"`
	InputToSeq   int64  `json:"input_to_seq"`
}

// ToolCall is the body of tool.call.
type ToolCall struct {
	Tool        string `json:"tool"`
	ArgsSummary string `json:"args_summary"`
}

// ToolOutcome is what came of a tool call.
type ToolOutcome string

// A command that exits with any code is ToolOK. The last three were never run.
const (
	ToolOK           ToolOutcome = "ok"
	ToolError        ToolOutcome = "error"
	ToolAbandoned    ToolOutcome = "abandoned"
	ToolUnknown      ToolOutcome = "unknown_tool"
	ToolBadArguments ToolOutcome = "bad_arguments"
	ToolRefused      ToolOutcome = "refused"
)

// Finished reports whether the tool ran to its end.
func (o ToolOutcome) Finished() bool { return o == ToolOK || o == ToolError }

// ToolFailed is the body of tool.failed.
type ToolFailed struct {
	ToolCall
	Code    ToolOutcome `json:"code"`
	Message string      `json:"message"`
}

// ExecCompleted is the body of exec.completed.
type ExecCompleted struct {
	Command       string  `json:"command"`
	ExitCode      int     `json:"exit_code"`
	Summary       string  `json:"summary"`
	StderrSummary string  `json:"stderr_summary,omitempty"`
	ContentRef    string  `json:"content_ref,omitempty"`
	Bytes         int64   `json:"bytes,omitempty"`
	ContentCut    bool    `json:"content_cut,omitempty"`
	TimedOut      bool    `json:"timed_out,omitempty"`
	DurationMS    float64 `json:"duration_ms"`
}

// ModelCall is the body of model.call.
type ModelCall struct {
	Model        string  `json:"model"`
	Attempt      int     `json:"attempt"`
	Status       int     `json:"status"`
	RequestBytes int64   `json:"request_bytes"`
	FirstTokenMS float64 `json:"first_token_ms"`
	DurationMS   float64 `json:"duration_ms"`
	Usage        Usage   `json:"usage"`
	// Scripted means that the scripted model answered, so Usage is an estimate.
	Scripted bool `json:"scripted,omitempty"`
}

// AgentResult is the body of agent.result.
type AgentResult struct {
	Model   string `json:"model"`
	IsError bool   `json:"is_error"`
	Usage   Usage  `json:"usage"`
}

// Failure is the body of error.runtime and error.model.
type Failure struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Retriable bool   `json:"retriable"`
}

// YieldReason says why a turn ended.
type YieldReason string

// The reasons for which a local turn can end.
const (
	YieldCompleted        YieldReason = "completed"
	YieldNeedsInput       YieldReason = "needs_input"
	YieldError            YieldReason = "error"
	YieldDeadlineExceeded YieldReason = "deadline_exceeded"
	YieldCanceled         YieldReason = "canceled"
	YieldBudgetExceeded   YieldReason = "budget_exceeded"
)

// YieldReasons lists every reason.
func YieldReasons() []YieldReason {
	return []YieldReason{YieldCompleted, YieldNeedsInput, YieldError, YieldDeadlineExceeded, YieldCanceled, YieldBudgetExceeded}
}

// Succeeded reports whether the agent itself brought the turn to its end.
func (r YieldReason) Succeeded() bool { return r == YieldCompleted || r == YieldNeedsInput }

// TurnCompleted is the body of turn.completed. Attempts, DurationMS and
// Timeline exist only in a dry run.
type TurnCompleted struct {
	TurnID        string      `json:"turn_id"`
	YieldReason   YieldReason `json:"yield_reason"`
	ResultEventID string      `json:"result_event_id,omitempty"`
	Usage         Usage       `json:"usage"`
	Attempts      int         `json:"attempts"`
	DurationMS    float64     `json:"duration_ms"`
	Timeline      []Span      `json:"timeline,omitempty"`
	// Scripted means that the turn ran on the scripted model, so Usage is an estimate.
	Scripted bool `json:"scripted,omitempty"`
}

// Phase is what a turn is waiting on.
type Phase string

// A turn that waits on neither the model nor a tool waits on the brain.
const (
	PhaseBrain Phase = "brain"
	PhaseModel Phase = "model"
	PhaseTool  Phase = "tool"
)

// Span is a stretch of a turn. A timeline's spans follow each other without gaps.
type Span struct {
	Phase      Phase   `json:"phase"`
	DurationMS float64 `json:"duration_ms"`
}

// Milliseconds converts d for a field whose name ends in _ms.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// FromMilliseconds undoes Milliseconds.
func FromMilliseconds(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
