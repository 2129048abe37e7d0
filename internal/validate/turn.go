package validate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/tools"
)

// plainInput is harmless to a real model too, which a brain at a URL may have.
const plainInput = "Reply with one short sentence. Use no tools."

type object = map[string]any

// turnSpec describes a turn. Its zero value, but for sent, is a plain one.
type turnSpec struct {
	// sent completes "POST /turn, ...", for a failure's report.
	sent  string
	input []string
	// edit changes the request's JSON.
	edit func(request, config object)
	// send replaces posting the body in one piece.
	send  func(body []byte) *exchange
	model simulator.Responder
	onMCP func(context.Context)
	// onTool comes before a tool runs.
	onTool func(context.Context)
	// toolError, if set, is the result of every tool call.
	toolError error
}

// turn is an exchange with all that went on around it.
type turn struct {
	*exchange
	calls
	// stuck is why the brain was not idle afterwards, if it was not.
	stuck error
	// leftOpen names a request to the tools that was open after done.
	leftOpen string

	harness *harness
	traffic *traffic
	tools   *tools.Turn
}

// run takes a turn to its end.
func (h *harness) run(spec turnSpec) *turn { return h.begin(spec).finish() }

// begin posts a turn to a brain that is ready. The caller must finish it, or close it.
func (h *harness) begin(spec turnSpec) *turn {
	resume, err := h.ready()
	if err != nil {
		return &turn{exchange: unsent(spec.sent, err)}
	}
	const toldTurns = 2
	h.story = append(h.story[max(0, len(h.story)+1-toldTurns):], spec.sent)
	t := &turn{harness: h, traffic: h.watch()}
	if spec.model == nil {
		spec.model = h.play()
	}
	h.rig.Gateway.SetScript(spec.model, h.manner)
	if h.URL != "" {
		spec.toolError = errors.New("tools do not run during this check; answer without them")
	}
	t.tools = h.rig.Tools.Open(h.ctx, tools.Hooks{
		Request: func(ctx context.Context, _ string) {
			t.traffic.update(func(c *calls) { c.mcpRequests++ })
			if spec.onMCP != nil {
				spec.onMCP(ctx)
			}
		},
		Began: func(ctx context.Context, _ tools.Call) error {
			if spec.onTool != nil {
				spec.onTool(ctx)
			}
			return spec.toolError
		},
		Ended: t.traffic.toolEnded,
	})
	body, id := h.body(spec, resume)
	h.turns++
	h.trace.BeginTurn(h.turns, id)
	h.trace.Notef("POST /turn, %s", spec.sent)
	if spec.send != nil {
		t.exchange = spec.send(body)
	} else {
		t.exchange = h.post(body)
	}
	t.sent = "POST /turn, " + spec.sent
	return t
}

// body returns the JSON of a turn's request, and its turn_id.
func (h *harness) body(spec turnSpec, resume bool) (body []byte, id string) {
	endpoint, stateDir := h.rig.Tools.Endpoint(), h.rig.StateDir
	if running := h.rig.Brain(); running != nil {
		endpoint, stateDir = running.MCPEndpoint, running.StateDir
	}
	typed := h.rig.Request(store.NewID("turn_"), plainInput, endpoint, stateDir)
	if typed.Config.Resume = resume; spec.input != nil {
		typed.Input = nil
		for _, text := range spec.input {
			typed.Input = append(typed.Input, contract.Input{Role: "user", Content: text})
		}
	}
	var request object
	body, _ = json.Marshal(typed)      // strings and numbers always encode
	_ = json.Unmarshal(body, &request) // it has just been encoded
	config, _ := request["config"].(object)
	if h.contractOnly {
		keepToContract(request, config)
	}
	if spec.edit != nil {
		spec.edit(request, config)
	}
	body, _ = json.Marshal(request) // an edit adds only plain values
	// The platform's encoder leaves these two as they are.
	return bytes.ReplaceAll(bytes.ReplaceAll(body, []byte(`\u2028`), []byte("\u2028")), []byte(`\u2029`), []byte("\u2029")), typed.TurnID
}

func keepToContract(request, config object) {
	delete(request, "attempt")
	delete(config, "deadline_s")
}

// close waits for the response to end, and takes the tools away.
func (t *turn) close() {
	<-t.ended
	if t.harness == nil {
		return
	}
	if t.done != nil && !t.harness.leavesToolsOpen {
		if t.leftOpen = t.tools.Finish(); t.leftOpen != "" {
			t.harness.late.Store(true)
		}
	}
	t.tools.Close()
	t.calls = t.traffic.read()
}

// finish closes the turn, and sees whether the brain is idle.
func (t *turn) finish() *turn {
	t.close()
	if t.harness != nil && !t.hungUp && !t.harness.staysBusy {
		t.stuck = t.harness.awaitIdle(contract.HealthTimeout)
	}
	return t
}

// unfinished is nil if the turn ended quiescent.
func (t *turn) unfinished() *finding { return t.notEndedWith(contract.ReasonQuiescent) }

func (t *turn) notEndedWith(reason string) *finding {
	expected := fmt.Sprintf("200, and a stream that ends with the reason %q", reason)
	found := t.withoutDone(expected)
	if found == nil && t.done.reason != reason {
		found = breach(t.sent, expected, "the turn ended with the reason %q", excerpt(t.done.reason))
		if t.done.message != "" {
			found.got += ": " + excerpt(t.done.message)
		}
	}
	return found
}

// stillBusy is health.idle's judge of one turn.
func (t *turn) stillBusy() *finding {
	if t == nil || t.stuck == nil || isDeath(t.stuck) {
		return nil
	}
	return breach(t.sent+"; then GET /healthz", `"busy": false once the response has closed`, "%v", t.stuck)
}

// likelyFix explains a failed turn whose cause is a known one, or whose model request, if it made one, went elsewhere.
func (t *turn) likelyFix(otherwise string) string {
	if t.harness == nil || t.harness.URL != "" {
		return otherwise
	}
	var message string
	if t.done != nil {
		message = t.done.message
	}
	if known := t.harness.rig.Diagnose(message); known != "" || t.harness.rig.Gateway.Connections() > 0 {
		return cmp.Or(known, otherwise)
	}
	return cmp.Or(otherwise, "Fix what the error names.") + " No request came through the proxy: if the brain got as far as a model call, it may be " +
		"ignoring `HTTPS_PROXY`. Node's `fetch` does, until you call undici's `setGlobalDispatcher(new EnvHttpProxyAgent())`."
}
