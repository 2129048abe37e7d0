package simulator

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Answer is a reply in the terms of its request: that API's ids and signatures, and its names for the tools.
type Answer struct {
	Usage contract.Usage
	// Fault is set if the answer breaks off with an error or a dropped connection.
	Fault *wire.Fault

	request wire.Request
	reply   scenario.Reply
	// calls have whole arguments, even if the last is to be cut.
	calls []wire.ToolCall
	stamp stamp.Stamp
	// context is that of each thought's seal. It takes a pass over the whole request.
	context uint32
	style   Style
}

// Answer prepares a reply that is no Error.
func (s *Script) Answer(r wire.Request, reply scenario.Reply) *Answer {
	if !ShowsThinking(r) {
		reply.Thinking, reply.HiddenThinking = "", false
	} else if r.API == wire.Chat {
		reply.Thinking = cmp.Or(reply.Thinking, "Let me think.") // DeepSeek always does, and wants it back
	}
	a := &Answer{request: r, reply: reply, stamp: stamp.New(r.Previous), style: s.manner.Style}
	if a.thinks() {
		a.context = rules.ThinkingContext(r)
	}
	offered := s.tools.offered(r)
	outputBytes := len(reply.Thinking) + len(reply.Text)
	for _, call := range reply.ToolCalls() {
		arguments := []byte("{}")
		if call.Args != nil {
			arguments, _ = json.Marshal(call.Args) // scenario.Load has tried this
		}
		a.calls = append(a.calls, wire.NewToolCall(address(r, offered, call.Tool), string(arguments)))
		outputBytes += len(call.Tool) + len(arguments)
	}
	a.Usage = contract.Usage{Reported: true, Input: rules.InputTokens(r), Output: rules.Tokens(outputBytes)}
	a.stamp.Tokens, a.stamp.Flags = uint32(min(a.Usage.Tokens(), math.MaxUint32)), a.flags()
	switch {
	case reply.Cut == scenario.CutDrop:
		a.Fault = &wire.Fault{Status: http.StatusBadGateway, Message: "the scripted model's reply broke off"}
	case reply.Cut == scenario.CutError && r.API == wire.Messages:
		a.Fault = &wire.Fault{Status: wire.StatusOverloaded, Message: "Overloaded"}
	case reply.Cut == scenario.CutError:
		a.Fault = &wire.Fault{Status: http.StatusInternalServerError, Message: "The server had an error while processing your request."}
	}
	return a
}

// ShowsThinking reports whether a reply to r may have thinking. In Chat Completions, only DeepSeek's does.
func ShowsThinking(r wire.Request) bool {
	return !rules.ThinkingOff(r) && (r.API != wire.Chat || models.Named(r.Model).DeepSeek())
}

func (a *Answer) flags() (flags uint8) {
	if a.request.Threaded || a.request.API == wire.Responses && !a.request.JSON.Get("store").False() {
		flags |= stamp.Stored
	}
	if a.thinks() {
		flags |= stamp.Reasoned
	}
	if a.reply.Cut == "" && (a.reply.Text != "" || a.reply.Refusal || len(a.calls) > 0) {
		flags |= stamp.Followed
	}
	return flags
}

// ID is the one by which a later request may continue from this answer. Chat Completions has none such.
func (a *Answer) ID() string {
	switch a.request.API {
	case wire.Messages:
		return a.stamp.ID("msg_", len(a.calls))
	case wire.Responses:
		return a.stamp.ID("resp_", len(a.calls))
	}
	return ""
}

func (a *Answer) thinks() bool { return a.reply.Thinking != "" || a.reply.HiddenThinking }

// seal signs the reply's thought with this index.
func (a *Answer) seal(index int, text string) string {
	return stamp.Seal{Reply: a.stamp.Reply, Index: uint16(index), Text: stamp.Sum(0, []byte(text)), Context: a.context}.String()
}

// cutsCall reports whether the answer ends inside the call with this index.
func (a *Answer) cutsCall(index int) bool { return a.reply.Cut != "" && index == len(a.calls)-1 }

// refusalText is for OpenAI, whose refusals always have one.
func (a *Answer) refusalText() string { return cmp.Or(a.reply.Text, "I can't help with that.") }

// Write answers in the request's API, as a stream if it asked for one. To drop the connection, it panics with http.ErrAbortHandler.
func (a *Answer) Write(w http.ResponseWriter) {
	if !a.request.Stream && a.reply.Cut == scenario.CutError {
		wire.WriteError(w, a.request.API, a.Fault.Status, a.Fault.Message)
		return
	}
	out := &outlet{ResponseWriter: w, answer: a}
	switch a.request.API {
	case wire.Messages:
		a.writeMessage(out)
	case wire.Responses:
		a.writeResponse(out)
	case wire.Chat:
		a.writeCompletion(out)
	}
	if a.reply.Cut == scenario.CutDrop {
		panic(http.ErrAbortHandler)
	}
}
