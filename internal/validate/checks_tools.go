package validate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/scenario"
)

func toolChecks(trials trials) []Check {
	toolsWork := []string{"tools.roundtrip"}
	return []Check{{
		ID: "tools.roundtrip", Level: Must, Needs: []string{"turn.completes"}, Managed: true,
		Rule: "A tool call by the model reaches the MCP endpoint with its arguments, and the result reaches the model.",
		Fix:  "Connect to `config.mcp_endpoint` as a streamable HTTP server named `oc`, allow its tools without a prompt, and give each result to the model.",
		judge: on(trials.tool, func(t *toolTrial) *finding {
			if !t.callsModel {
				return t.withoutModel()
			}
			return t.first.broken()
		}),
	}, {
		ID: "tools.ask", Level: Must, Needs: toolsWork, Managed: true,
		Rule: "A turn in which the model calls `ask` ends `awaiting_input`.",
		Fix:  "Note when `ask` has returned, and then end with `{\"kind\":\"done\",\"reason\":\"awaiting_input\"}`.",
		judge: on(trials.ask, func(t *askTrial) *finding {
			if t.turn == nil {
				return skip("the brain does not offer ask to its model")
			}
			if _, called := t.turn.toolCall(contract.ToolAsk); !called {
				return breach(t.turn.sent, "a call of ask at the MCP endpoint", "there was none").fixedBy("Allow the `ask` tool as you do the others.")
			}
			return t.turn.notEndedWith(contract.ReasonAwaitingInput)
		}),
	}, {
		ID: "tools.ask-stops", Level: Should, Needs: []string{"tools.ask"}, Managed: true,
		Rule:  "After `ask`, no call of a further reply is run. Nothing of that turn reaches the model or the tools in the half second after `done`, or in the next turn.",
		Fix:   "End the agent's loop once `ask` has returned. With Claude, return `{continue: false}` from a `PostToolUse` hook; a `break` leaves the SDK running.",
		judge: on(trials.ask, (*askTrial).stopped),
	}, {
		ID: "tools.error", Level: Must, Needs: toolsWork, Managed: true,
		Rule: "A tool error goes to the model and does not end the turn.",
		Fix:  "Give a result with `isError` to the model as that call's result, instead of throwing.",
		judge: on(trials.tool, func(t *toolTrial) *finding {
			found := t.failing.unfinished()
			if found == nil && !t.failing.modelHeard(t.errorText) {
				found = breach(t.failing.sent, "the error's text in the model's next request", "%s", describeResults(t.failing.calls))
			}
			return found.unless("turn.warm", "tools.reconnect")
		}),
	}, {
		ID: "tools.idle", Level: Must, Needs: []string{"turn.completes"},
		Rule: "No tool is called between turns.",
		Fix:  "Await every tool call before sending `done`. The endpoint is gone once a turn ends, so nothing may be left to a timer.",
		judge: on(trials.tool, func(t *toolTrial) *finding {
			switch {
			case t.first.harness == nil:
				return skip("%v", t.first.err)
			case t.between.refusedFor != "":
				return breach("nothing, after a turn had ended", "no tool call", "%s was called between turns", t.between.refusedTool)
			}
			return nil
		}),
	}, {
		ID: "tools.reconnect", Level: Must, Needs: toolsWork, Managed: true,
		Rule:  "Tools work on a later turn, after the endpoint was away.",
		Fix:   "Connect to the MCP endpoint anew in each turn, and close that client before sending `done`.",
		judge: on(trials.tool, func(t *toolTrial) *finding { return t.later.broken().unless("turn.warm") }),
	}, {
		ID: "tools.closed", Level: Should, Needs: []string{"turn.completes"},
		Rule: "No request to the tool endpoint, its event stream included, is still open once `done` is sent. Production waits for each to end.",
		Fix:  "Close the MCP client in a `finally`, before sending `done`. The official clients hold an event stream open until then, and in production the turn would hang.",
		judge: each(
			on(trials.first, func(t *firstTrial) *finding { return t.turn.toolsLeftOpen() }),
			also(trials.ask, func(t *askTrial) *finding { return t.turn.toolsLeftOpen() }),
			also(trials.failure, func(t *failureTrial) *finding { return t.failed.toolsLeftOpen() }),
			on(trials.tool, func(t *toolTrial) *finding {
				if !t.callsMCP && t.first.mcpRequests == 0 {
					return skip("no request reached the tool endpoint")
				}
				return cmp.Or(t.first.toolsLeftOpen(), t.later.toolsLeftOpen(), t.failing.toolsLeftOpen())
			}),
			also(trials.endless, func(t *endlessTrial) *finding { return t.turn.toolsLeftOpen() }),
		),
	}, {
		ID: "tools.local", Level: Should, Needs: []string{"turn.completes"}, Managed: true,
		Rule: "The model is offered no shell or file tool that would run in the brain's box.",
		Fix:  "Turn the SDK's own tools off: `tools: []` for Claude, the `shell_tool` and `unified_exec` features for Codex, `noTools: \"builtin\"` for pi.",
		judge: on(trials.first, func(t *firstTrial) *finding {
			if local := localTools(t.offered); len(local) > 0 {
				return breach(t.turn.sent, "only the platform's tools for commands and files", "the model is also offered %s", strings.Join(local, ", "))
			}
			return t.withoutModel()
		}),
	}}
}

func (t *turn) toolsLeftOpen() *finding {
	if t == nil || t.leftOpen == "" {
		return nil
	}
	return breach(t.sent, "no open request at the MCP endpoint after done", "%s was still open a second later", t.leftOpen)
}

// localTools picks the names that SDKs give their own shell and file tools.
func localTools(offered []string) []string {
	known := strings.Fields(`bash shell local_shell shell_command exec exec_command unified_exec write_stdin run_command powershell
		read write edit multiedit notebookedit ls glob grep find apply_patch view_image
		read_file write_file edit_file list_dir list_directory grep_files str_replace_editor str_replace_based_edit_tool`)
	return slices.DeleteFunc(slices.Clone(offered), func(name string) bool {
		// A brain may offer the platform's tools under their bare names.
		as, _ := simulator.OfferedAs(offered, name)
		return slices.Contains(contract.Tools(), name) && as == name || !slices.Contains(known, strings.ToLower(name))
	})
}

// toolTrial has the model call a tool, leaves the brain alone for a while, has
// it call another, and then one that fails.
type toolTrial struct {
	traits
	first, later toolTurn
	between      calls
	failing      *turn
	errorText    string
	// brokenRules are the provider's rules that the brain breaks even in these ordinary turns.
	brokenRules []string
}

func (t *toolTrial) stage(h *harness) {
	t.traits = h.traits
	defer func() { t.brokenRules = h.broken.rules() }()
	t.first = h.runToolTurn("in which the model calls %s")
	idle := h.current.Load()
	h.await(idle.refused.done, nil, quietWindow)
	if t.between = idle.read(); t.between.refusedFor != tools.BetweenTurns {
		t.between = calls{}
	}
	if !h.callsModel || t.first.broken() != nil {
		return
	}
	t.later = h.runToolTurn("a second turn, in which the model calls %s")
	t.errorText = newMarker()
	t.failing = h.run(turnSpec{
		sent: "in which a tool call fails", model: h.play(reply(h.newSampleCall().Reply)), toolError: errors.New("the tool failed: " + t.errorText),
	})
	lengthenHistory(h)
}

// lengthenHistory brings the session to five turns and 40 messages, for model.request
// to see what only a longer one shows: cache marks that pile up, or a careless trim.
func lengthenHistory(h *harness) {
	const turns, callsInTurn = 2, 6
	for range turns {
		var replies []simulator.Responder
		for range callsInTurn {
			replies = append(replies, reply(scenario.Reply{Calls: h.newSampleCall().ToolCalls()}))
		}
		if h.run(turnSpec{sent: "a later turn of the session, with six replies in a row that are only a tool call", model: h.play(replies...)}).unfinished() != nil {
			return
		}
	}
}

// toolTurn is a turn in which the model makes one tool call.
type toolTurn struct {
	*turn
	sample sampleCall
}

func (h *harness) runToolTurn(sent string) toolTurn {
	e := h.newSampleCall()
	return toolTurn{h.run(turnSpec{sent: fmt.Sprintf(sent, e.Call), model: h.play(reply(e.Reply))}), e}
}

func (t toolTurn) broken() *finding {
	expected := fmt.Sprintf("a call of %s with %q at the MCP endpoint", t.sample.Call, t.sample.subject)
	runs := t.runsOf(t.sample)
	switch other, called := t.toolCall(t.sample.Call); {
	case !called && t.unfinished() != nil:
		return t.unfinished()
	case !called && t.mcpRequests == 0:
		return breach(t.sent, expected, "no request reached the endpoint; %s", describeResults(t.calls))
	case !called:
		return breach(t.sent, expected, "the tool did not run; %s", describeResults(t.calls))
	case len(runs) == 0:
		return breach(t.sent, expected, "a call with %s", excerpt(other.Args))
	case !t.modelHeard(t.sample.result):
		return cmp.Or(t.unfinished(), breach(t.sent, fmt.Sprintf("the result %q in the model's next request", excerpt(runs[0].Result)), "%s", describeResults(t.calls)))
	}
	return t.unfinished()
}

func describeResults(c calls) string {
	if len(c.requests) > 0 {
		if results := c.requests[len(c.requests)-1].ToolResults(); len(results) > 0 {
			return fmt.Sprintf("the model was given %q", excerpt(results[len(results)-1].Text))
		}
	}
	return "the model was given no result"
}
