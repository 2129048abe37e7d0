package gateway

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestOfficialClients(t *testing.T) {
	clients := startOfficialClients(t)
	// A quick run shares a property's cases among the APIs.
	groups := map[string][]API{"any": {APIMessages, APIResponses, APIChat}}
	if testkit.Full() {
		groups = map[string][]API{"messages": {APIMessages}, "responses": {APIResponses}, "chat": {APIChat}}
	}
	for name, group := range groups {
		apis := rapid.SampledFrom(group)
		t.Run(name+"/rebuild a whole reply", func(t *testing.T) {
			testkit.Property(t, func(t *rapid.T) { rebuildsWholeReply(t, clients, apis.Draw(t, "api")) })
		})
		t.Run(name+"/notice a cut", func(t *testing.T) {
			testkit.Property(t, func(t *rapid.T) { noticesCut(t, clients, apis.Draw(t, "api")) })
		})
	}
}

func rebuildsWholeReply(t *rapid.T, clients *officialClients, api API) {
	reply := wholeReplies.Draw(t, "reply")
	got, call := clients.stream(t, api, nil, reply)
	if diff := cmp.Diff(wantRebuilt(api, reply, call.Usage), got, rebuiltOptions); diff != "" {
		t.Fatalf("(-scripted +rebuilt):\n%s", diff)
	}
	if next, _ := clients.stream(t, api, got.History, scenario.Reply{Text: "Done."}); !next.Whole {
		t.Fatalf("the next reply failed: %s", next.Error)
	}
}

func noticesCut(t *rapid.T, clients *officialClients, api API) {
	reply := cutReplies.Draw(t, "reply")
	got, _ := clients.stream(t, api, nil, reply)
	if got.Whole {
		t.Fatalf("it passed for a whole reply: %+v", got.Final)
	}
	// The cut must be the cause, and not some flaw of the stream before it.
	cause := map[scenario.Cut]string{
		scenario.CutError:     "Overloaded|The server had an error",
		scenario.CutDrop:      "terminated|Connection error",
		scenario.CutMaxTokens: "^$",
	}[reply.Cut]
	if !regexp.MustCompile(cause).MatchString(got.Error) {
		t.Fatalf("the client's error is %q, want %s", got.Error, cause)
	}
	// When a connection drops, fetch discards what has not been read yet.
	if reply.Cut != scenario.CutDrop && got.Deltas.Text != reply.Text {
		t.Fatalf("the text before the cut is %q", got.Deltas.Text)
	}
}

// rebuilt is what a client made of a stream. See testdata/clients/src/accumulators.
type rebuilt struct {
	Error          string
	Whole, Refused bool
	Tools          []string
	Final, Deltas  rebuiltContent
	Usage          struct{ Input, Output int64 }
	History        json.RawMessage
}

type rebuiltContent struct {
	Thinking, Text, Refusal string
	Arguments               []jsonText
}

type jsonText string

var rebuiltOptions = cmp.Options{
	cmpopts.EquateEmpty(),
	cmpopts.IgnoreFields(rebuilt{}, "History"),
	cmp.Transformer("parsed", func(text jsonText) (value any) {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			return "not JSON: " + string(text)
		}
		return value
	}),
}

func wantRebuilt(api API, reply scenario.Reply, usage contract.Usage) rebuilt {
	want := rebuilt{Whole: true, Refused: reply.Refusal, Final: rebuiltContent{Text: reply.Text}}
	if api != APIChat { // where OpenAI shows no reasoning
		want.Final.Thinking = reply.Thinking
	}
	if reply.Refusal && api != APIMessages { // OpenAI keeps a refusal's words apart from the text
		want.Final.Text, want.Final.Refusal = "", reply.Text
	}
	for _, call := range reply.ToolCalls() {
		arguments := []byte("{}")
		if call.Args != nil {
			arguments = must(json.Marshal(call.Args))
		}
		want.Tools = append(want.Tools, call.Tool)
		want.Final.Arguments = append(want.Final.Arguments, jsonText(arguments))
	}
	want.Deltas = want.Final
	want.Usage.Input, want.Usage.Output = usage.Input, usage.Output
	return want
}

// officialClients is one Node.js process, which reaches a gateway as a brain does.
type officialClients struct {
	*brain
	requests *json.Encoder
	outcomes *json.Decoder
}

func startOfficialClients(t *testing.T) *officialClients {
	t.Helper()
	node := exec.CommandContext(t.Context(), "node", filepath.Join(testkit.BuildClients(t), "accumulators", "main.js"))
	b := newBrain(t, Options{})
	node.Env, node.Stderr = append(testkit.Environ(t, t.TempDir()), b.Env()...), os.Stderr
	clients := &officialClients{b, json.NewEncoder(must(node.StdinPipe())), json.NewDecoder(must(node.StdoutPipe()))}
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() }) // the test's context has killed it
	return clients
}

// stream has the client of api ask for reply, and returns what it and the gateway saw.
func (c *officialClients) stream(t *rapid.T, api API, history json.RawMessage, reply scenario.Reply) (got rebuilt, call Call) {
	c.SetScript(simulator.Play([]scenario.Reply{reply}), simulator.Manner{Style: styles.Draw(t, "style")})
	if err := c.requests.Encode(map[string]any{"api": api, "history": history, "tools": contract.Tools()}); err != nil {
		t.Fatal(err)
	}
	if err := c.outcomes.Decode(&got); err != nil {
		t.Fatal(err)
	}
	if len(c.began) == 0 {
		t.Fatalf("the request did not reach the model: %s", got.Error)
	}
	<-c.began
	if call = <-c.ended; call.Refused {
		t.Fatalf("the request was refused: %s\n%s", got.Error, history)
	}
	return got, call
}
