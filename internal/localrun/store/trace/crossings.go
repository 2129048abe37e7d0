package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/scenario"
)

// This file has a method for each thing that crosses the rig.

// No expectation reads the steps or the log, so past these a turn goes on without them.
const (
	defaultStepBytes = 256 << 20
	maxLogBytes      = 8 << 20
	// envelopeBytes is about what a record takes besides its body.
	envelopeBytes = 128
	// maxTextBytes bounds a line of the log, and what is kept of a step or a request that is no JSON.
	maxTextBytes = 64 << 10
)

// deltaKey is how the SDKs and the providers name a piece of a streamed reply. A value that such pieces divide cannot be masked.
var deltaKey = regexp.MustCompile(`"delta"\s*:`)

const deltaLeftOut = "(a delta, left out since it may hold a part of a variable's value)"

func encode(body any) []byte {
	encoded, _ := contract.Encode(body) // strings, numbers, and JSON that has been parsed
	return encoded
}

// asJSON masks before it cuts, which could leave the start of a secret.
func (w *Writer) asJSON(data []byte, valid bool) []byte {
	if valid {
		return data
	}
	var text strings.Builder
	for piece := range w.secrets.Pieces(func(yield func(string) bool) {
		for chunk := range slices.Chunk(data, maxTextBytes) {
			if !yield(string(chunk)) {
				return
			}
		}
	}) {
		if text.WriteString(piece); text.Len() >= maxTextBytes {
			break
		}
	}
	return encode(text.String()[:min(text.Len(), maxTextBytes)])
}

// BeginTurn puts what follows into a turn's first attempt. Turns count from 1.
func (w *Writer) BeginTurn(number int, id string) {
	w.change(func() {
		w.flush() // the index must not be ahead of the file
		// After a power cut, the trace may have later turns that the events have lost.
		w.fail(w.index.Truncate(int64(number-1) * entryBytes))
		w.fail(writeEntry(w.index, number, turnStart{Offset: w.size, Seq: w.seq, Request: w.lastRequest}))
		w.scope, w.turnStart, w.stepBytes, w.logBytes = Scope{TurnID: id, Turn: number, Attempt: 1}, w.size, 0, 0
	})
}

// BeginAttempt puts what follows into another attempt.
func (w *Writer) BeginAttempt(number int) { w.change(func() { w.scope.Attempt = number }) }

// EndTurn gives up on the model's replies that have yet to come.
func (w *Writer) EndTurn() {
	w.change(func() {
		for _, id := range slices.Sorted(maps.Keys(w.open)) {
			w.reply(id, ModelReply{})
		}
		w.scope = Scope{}
		w.flush()
	})
}

// TurnRequest takes the body of a POST /turn.
func (w *Writer) TurnRequest(body []byte) {
	w.change(func() { w.add(Record{Scope: w.scope, Type: TypeTurnRequest}, w.asJSON(body, isJSON(body))) })
}

// Step takes a line of the stream, and whether that is a JSON object.
func (w *Writer) Step(line []byte, isObject bool) {
	w.change(func() {
		if w.secrets.HasVariables() && deltaKey.Match(line) {
			line, isObject = []byte(deltaLeftOut), false
		}
		if w.hasRoom(&w.stepBytes, len(line), cmp.Or(w.options.StepBytes, defaultStepBytes), "steps") {
			w.add(Record{Scope: w.scope, Type: TypeStep}, w.asJSON(line, isObject))
		}
	})
}

func (w *Writer) hasRoom(used *int64, size int, limit int64, what string) bool {
	before := *used
	if *used += int64(size) + envelopeBytes; before <= limit && *used > limit {
		w.note(fmt.Sprintf("the trace keeps %s of a turn's %s, and leaves out the rest", humanize.IBytes(uint64(limit)), what))
	}
	return *used <= limit
}

// Notef adds a line of oc's own to the log.
func (w *Writer) Notef(format string, args ...any) {
	w.change(func() { w.note(fmt.Sprintf(format, args...)) })
}

func (w *Writer) note(text string) {
	w.add(Record{Scope: w.scope, Type: TypeLog}, encode(Log{Text: text, Adapter: true}))
}

// Fault notes one that is being staged.
func (w *Writer) Fault(strike scenario.Strike) {
	body := encode(Log{Text: fmt.Sprint("injecting the fault: ", strike), Adapter: true, Fault: &strike})
	w.change(func() { w.add(Record{Scope: w.scope, Type: TypeLog}, body) })
}

// Write takes the brain's log, and never fails.
func (w *Writer) Write(output []byte) (int, error) {
	w.change(func() {
		for line := range bytes.Lines(output) {
			if w.logLine = append(w.logLine, line...); line[len(line)-1] == '\n' || len(w.logLine) >= maxTextBytes {
				w.endLogLine()
			}
		}
	})
	return len(output), nil
}

// EndLog is for when a brain has ended, perhaps in the middle of a line.
func (w *Writer) EndLog() { w.change(w.endLogLine) }

func (w *Writer) endLogLine() {
	if len(w.logLine) > 0 && w.hasRoom(&w.logBytes, len(w.logLine), maxLogBytes, "log") {
		text := strings.TrimRight(string(w.logLine), "\r\n")
		if w.add(Record{Scope: w.scope, Type: TypeLog}, encode(Log{Text: text})); w.options.OnLog != nil {
			w.options.OnLog(text)
		}
	}
	w.logLine = w.logLine[:0]
}

// FollowTool is for tools.Options.
func (w *Writer) FollowTool(call tools.Call) (ended func(tools.Call)) {
	answer := Record{Type: TypeToolResult}
	request := encode(ToolRequest{Tool: call.Tool, Args: call.Args})
	w.change(func() {
		answer.Scope, answer.CallID = w.scope, w.add(Record{Scope: w.scope, Type: TypeToolRequest}, request)
	})
	return func(call tools.Call) {
		result := ToolResult{Outcome: call.Outcome, IsError: call.IsError(), Result: call.Result}
		if call.Exec != nil {
			result.ExitCode = &call.Exec.ExitCode
		}
		w.change(func() { w.add(answer, encode(result)) })
	}
}

// Abandon ends a call that an earlier process left open.
func (w *Writer) Abandon(request Record, why string) {
	w.change(func() {
		w.add(Record{Scope: request.Scope, Type: TypeToolResult, CallID: request.CallID}, encode(ToolResult{Outcome: contract.ToolAbandoned, IsError: true, Result: why}))
	})
}

// FollowModel adds the trace to the observer of a request that is arriving.
func (w *Writer) FollowModel(next gateway.Observer) gateway.Observer {
	var scope Scope
	var id string
	w.change(func() { scope = w.scope })
	begin := func(request gateway.Request) {
		w.change(func() {
			readable := request.JSON != nil
			id = w.add(Record{Scope: scope, Type: TypeModelRequest, API: request.API, Side: !request.Main || !readable}, w.asJSON(request.Body, readable))
			w.open[id] = scope
		})
	}
	end := func(call gateway.Call) { w.change(func() { w.reply(id, replyOf(call)) }) }
	return next.After(gateway.Observer{Began: begin, Ended: end, TurnedAway: func(call gateway.Call) {
		begin(call.Request)
		end(call)
	}})
}

func (w *Writer) reply(id string, reply ModelReply) {
	if scope, waiting := w.open[id]; waiting {
		delete(w.open, id)
		w.add(Record{Scope: scope, Type: TypeModelReply, CallID: id}, encode(reply))
	}
}
