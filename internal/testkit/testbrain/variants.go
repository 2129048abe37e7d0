// Package testbrain is one correct brain that can be given quirks. Each quirk
// is a single fault, or an oddity that the contract allows. Together they test
// the checks of package validate.
package testbrain

import "strings"

// Fault is a brain that breaks one rule.
type Fault struct {
	// Quirks are separated by commas.
	Quirks string
	// Check is the only one that may object, and Says is a pattern for its message.
	Check, Says string
}

// refused starts the message of a request that breaks a provider's rule.
const refused = "^the provider answers 400: "

// Refused reports whether model.request objects too, as it does to any such request.
func (f Fault) Refused() bool { return strings.HasPrefix(f.Says, refused) }

// Faults lists the faulty brains.
func Faults() []Fault {
	return []Fault{
		{"exits-at-start", "health.ready", `(?s)exited with status 1 before it was ready.*cannot find module`},
		{"own-port", "health.ready", `listens on port \d+, not on port`},
		{"html-health", "health.ready", `not ready within 30s \(last answer: 200 <html>`},
		{"numeric-version", "health.version", `contract_version is the number 1`},
		{"busy-as-string", "health.shape", `busy is the string "false"`},
		{"busy-at-start", "health.idle", `"busy":true`},
		{"stays-busy", "health.idle", `after 2s, /healthz answers 200 .*"busy":true`},
		{"busy-after-refusal", "health.idle", `"busy":true`},
		{"busy-after-error", "health.idle", `"busy":true`},
		{"never-busy", "health.busy", `"busy":false`},
		{"no-model,never-busy", "health.busy", `"busy":false`},
		{"probe-waits", "health.responsive", `no answer within 2s`},
		{"all-interfaces", "health.loopback", `listens on (0\.0\.0\.0|\[::\]):`},
		{"no-default-port", "health.default-port", `listens on port \d+, not on port 8080`},

		{"html-error", "turn.completes", `500 Internal Server Error: <html>`},
		{"no-steps", "turn.completes", `only {"kind":"done"`},
		{"hangs", "turn.completes", `no response: the turn was still running after`},
		{"closes-socket", "turn.completes", `no response: the connection broke.*; its log ends:`},
		{"model-unreachable", "turn.completes", `the reason "error": fetch failed`},
		{"no-conflict", "turn.conflict", `200 OK`},
		{"no-model,no-conflict", "turn.conflict", `200 OK`},
		{"conflict-cancels", "turn.conflict", `the reason "error"`},
		{"conflict-clears-busy", "turn.conflict", `the refusal cleared busy`},
		{"claims-late", "turn.race", `200 and 200`},
		{"any-version", "turn.version", `200 OK`},
		{"dies-of-bad-json", "turn.malformed", `(?s)exited with status 1.*SyntaxError`},
		{"strict-fields", "turn.unknown-fields", `400 Bad Request: .*unknown field`},
		{"needs-deadline", "turn.unknown-fields", `400 Bad Request: .*deadline_s is required`},
		{"first-item-only", "turn.input", `U\+2028.* never reached the model`},
		{"decodes-packets", "turn.input", `split across packets differs .*\\ufffd`},
		{"small-bodies", "turn.input", `413 Request Entity Too Large`},
		{"own-model", "turn.config", `a request for "claude-opus-4-8"`},
		{"own-prompt", "turn.config", `system prompt is Be brief`},
		{"model-at-first-only", "turn.config", `a request for "claude-opus-4-8"`},
		{"haiku-later", "turn.config", `a request for "claude-haiku-4-5"`},
		{"asks-for-gpt", "turn.config", `asks api.anthropic.com for gpt-5.6-sol, which it does not serve`},
		{"restore-loses-model", "turn.config", `a request for "claude-opus-4-8"`},
		{"own-preamble,prompt-at-first-only", "turn.config", `Your task: ", this one has Carry on\.$`},
		{"own-preamble,own-prompt", "turn.config", `Your task: Be brief\.$`},
		{"no-prompt-after-tools", "turn.config", `system prompt is Carry on`},
		{"first-line-of-prompt", "turn.config", `system prompt differs at byte \d+: ".*code word\."$`},
		{"accepts-anything", "turn.completes", `406 Not Acceptable`},
		{"one-turn", "turn.warm", `exited with status 0`},

		{"logs-to-stream", "stream.ndjson", `line 1 is not a JSON object: debug`},
		{"logs-tool-calls", "stream.ndjson", `is not a JSON object: calling`},
		{"html-stream", "stream.ndjson", `line 1 is not a JSON object: <html>`},
		{"endless-line", "stream.ndjson", `longer than 64 MB`},
		{"no-newlines", "stream.ndjson", `line 1 is not a JSON object: {"kind"`},
		{"gzips-stream", "stream.ndjson", `the encoding "gzip", which the request did not ask for`},
		{"same-seq", "stream.seq", `seq 0 after seq 0`},
		{"no-seq", "stream.seq", `no number as its seq`},
		{"no-kind", "stream.envelope", `no string as its kind`},
		{"msg-as-string", "stream.envelope", `no object as its msg`},
		{"no-done", "stream.done", `ended with no done line`},
		{"two-dones", "stream.done", `comes after done`},
		{"own-reason", "stream.done", `the reason "finished"`},
		{"hangs-midway", "stream.done", `no done line \(steps: 1\): the turn was still running after`},
		{"closes-midway", "stream.done", `no done line \(steps: 1\): the connection broke`},
		{"floods-stream", "stream.done", `went past 100000 lines`},
		{"left-open", "stream.done", `still open 5s after done`},
		{"one-burst", "stream.live", `no step until`},
		{"own-events", "stream.native", `no text, among steps whose msg.type is system, text, result`},
		{"type-only-in-kind", "stream.native", `no text, among steps whose msg.type is missing`},
		{"capital-keys", "stream.native", `no text, among steps whose msg.type is missing`},
		{"result-without-type", "stream.usage", `none, among steps whose msg.type is system, assistant, missing`},
		{"no-usage", "stream.usage", `none, among steps`},

		{"no-tools", "tools.roundtrip", `no request reached the endpoint`},
		{"drops-arguments", "tools.roundtrip", `the tool did not run`},
		{"drops-results", "tools.roundtrip", `the model was given "ok"`},
		{"ask-is-quiescent", "tools.ask", `the reason "quiescent"`},
		{"goes-on-after-ask", "tools.ask-stops", `bash was called after ask`},
		{"runs-on-after-ask", "tools.ask-stops", `the model was called after done`},
		{"wakes-in-next-turn", "tools.ask-stops", `without that answer`},
		{"event-stream,never-closed", "tools.closed", `event stream was still open`},
		{"event-stream,open-after-error", "tools.closed", `event stream was still open`},
		{"throws-tool-errors", "tools.error", `the reason "error": the tool failed`},
		{"deferred-say", "tools.idle", `say was called between turns`},
		{"one-connection", "tools.reconnect", `the connection to the tools is closed`},
		{"local-shell", "tools.local", `also offered Bash`},

		{"no-step-cap", "limits.max-turns", `still going after 10`},
		{"looks-around,no-step-cap", "limits.max-turns", `still going after 10`},
		{"cap-is-error", "limits.max-turns", `the reason "error": too many steps`},
		{"deaf-to-abort", "cancel.idle", `after 5s, /healthz answers 200 .*"busy":true`},
		{"dies-of-abort", "cancel.idle", `(?s)exited with status 1.*AbortError`},
		{"runs-on-after-abort", "cancel.quiet", `bash was called`},
		{"one-abort-signal", "cancel.next", `the reason "error": already aborted`},
		{"swallows-errors", "error.model", `the reason "quiescent"`},
		{"bare-error", "error.model", `{"kind":"done","reason":"error"}`},
		{"no-done-on-error", "error.model", `ended with no done line`},

		{"no-version-header", "model.request", `400: anthropic-version: header is required`},
		{"no-max-tokens", "model.request", `400: max_tokens: Field required`},
		{"mcp-schema-key", "model.request", `(?s)tools.0.input_schema: Field required.*"inputSchema"`},
		{"cache-marks-pile-up", "model.request", `A maximum of 4 blocks with cache_control`},
		{"trims-history", "model.request", `messages.0.content.0: unexpected .tool_use_id.`},
		{"drops-cancelled-result", "model.request", `(?s)without .tool_result. blocks.*> messages.\d assistant: "One moment.", tool_use mcp__oc__bash`},
		{"answers-one-cancelled-call", "model.request", `without .tool_result. blocks immediately after: toolu_\w+\.`},
		{"drops-results-at-cap", "model.request", `without .tool_result. blocks`},
		{"zeroes-input-tokens", "model.stream", `it has 0`},
		{"keeps-last-text", "model.stream", `not there, or not whole`},
		{"keeps-last-arguments", "model.stream", `are not JSON`},
		{"parses-no-arguments", "model.stream", `the arguments "" are not JSON`},
		{"knows-every-event", "model.stream", `unknown event`},
		{"first-call-only", "model.parallel", refused + `.*without .tool_result. blocks`},
		{"swaps-results", "model.parallel", `that id has the result`},
		{"stops-at-ask", "model.after-ask", refused + `.*without .tool_result. blocks`},
		{"drops-signature", "model.thinking", refused + `.*Invalid .signature.`},
		{"loses-signatures", "model.thinking", refused + `.*Invalid .signature.`},
		{"drops-redacted-thinking", "model.thinking", refused + `.*cannot be modified`},
		{"saves-empty-reply", "model.empty", refused + `.*must have non-empty content`},
		{"ignores-stream-errors", "model.cut", `"quiescent", on half a reply`},
		{"ignores-dropped-stream", "model.cut", `"quiescent", on half a reply`},
		{"whole-replies,runs-cut-call", "model.truncated", `bash ran, with {"command"`},
		{"saves-cut-call", "model.truncated", refused + `.*without .tool_result. blocks`},
		{"never-retries", "model.retry", `the reason "error": 429`},

		{"state-in-home", "state.restore", `the earlier conversation is gone`},
		{"remembers-nothing", "state.restore", `remembers nothing`},
		{"state-in-project", "state.restore", `the brain saved none there`},
		{"stale-lock", "state.crash", `the reason "error": .*lock`},
		{"needs-resume-flag", "state.resume-flag", `began a new conversation`},
		{"key-in-error", "secrets.stream", `holds the key`},
		{"key-in-state", "secrets.state", `state_dir/settings.json`},
		{"key-in-log", "secrets.state", `the brain's log`},

		{"ignores-profile", "platform.managed", `403: this session's key works at openrouter.ai only`},
		{"profile-at-first-only", "platform.managed", `403: this session's key works at openrouter.ai only`},
		{"restore-loses-profile", "platform.managed", `403: this session's key works at openrouter.ai only`},
		{"joins-base-url-wrongly", "platform.managed", `404: there is nothing at https://openrouter.ai/api/messages`},
		{"ignores-auth-env", "platform.managed", `401: No auth`},
		{"strips-managed-prefix", "platform.managed", `claude-opus-4.8 is not a valid model`},
		{"journal-is-a-file", "platform.state-dir", `journal: is a directory`},
		{"journal-is-a-file,saves-quietly", "platform.state-dir", `the earlier conversation is gone`},
		{"trusts-resume", "platform.state-dir", `no such file`},
		{"clears-state-dir", "platform.state-dir", `state_dir/spool is gone`},
		{"ignores-skills", "platform.skills", `that name is not there`},
		{"skills-at-first-only", "platform.skills", `that name is not there`},
		{"only-skill-names", "platform.skills", `that description is not there`},
		{"skills-from-project", "platform.skills", `that description is not there`},
	}
}

// Oddity is a brain that keeps the contract in an unusual way.
type Oddity struct {
	Quirks string
	// Passes counts the checks that can be made of it from source. The rest are skipped.
	Passes int
}

// Oddities lists the legal brains.
func Oddities() []Oddity {
	const all = 52
	return []Oddity{
		{"slow-start", all},
		{"unavailable-at-first", all},
		{"extra-fields", all},
		{"crlf", all},
		{"blank-lines", all},
		{"no-last-newline", all},
		{"not-chunked", all},
		{"seq-with-gaps", all},
		{"own-kinds,indents-prompt,no-version-for-openrouter", all},
		{"event-stream", all},
		{"event-stream,closed-just-after-done", all},
		{"escapes-skills", all + 1},
		{"meant-to-forget", all - 1},
		{"whole-replies", all - 1},
		{"one-call-at-a-time", all - 2},
		{"no-thinking", all - 1},
		{"adaptive-thinking", all},
		{"drops-all-thinking", all},
		{"plans-first", all},
		{"looks-around", all},
		{"bare-tool-names", all},
		{"cached-mcp-client", all},
		{"state-outside-journal", all},
		{"idle-just-after-close", all},
		{"floods-log", all},
		{"read-only-tools", all - 3},
		{"no-model", 28},
		{"no-model,no-tools", 18},
	}
}
