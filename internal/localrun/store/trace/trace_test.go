package trace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/scenario"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// begin returns a new trace in its first turn, and a reader of it.
func begin(t *testing.T, options Options) (*Writer, *Reader) {
	dir := t.TempDir()
	w, r := must(Append(dir, options)), must(Read(dir))
	t.Cleanup(func() {
		w.Close()
		r.Close()
	})
	w.BeginTurn(1, "turn_1")
	return w, r
}

// ask adds a request, and returns what adds its reply.
func ask(w *Writer, api wire.API, body string) func(gateway.Call) {
	request, _ := wire.Parse(api, []byte(body))
	observer := w.FollowModel(gateway.Observer{})
	observer.Began(request)
	return observer.Ended
}

func callTool(w *Writer, tool, args string) func(tools.Call) {
	return w.FollowTool(tools.Call{Tool: tool, Args: []byte(args)})
}

// listing has a line for each record of a span.
func listing(r *Reader, span Span) (lines []string) {
	for record, err := range r.Records(span) {
		check(err)
		lines = append(lines, fmt.Sprintf("%d %s %d.%d %s %s %s", record.Seq, record.TurnID, record.Turn, record.Attempt, record.Type, record.CallID, must(r.Body(record))))
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%.3000s\nwant\n%.3000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestEveryRecordComesBack(t *testing.T) {
	var shown []string
	w, r := begin(t, Options{OnLog: func(line string) { shown = append(shown, line) }})
	w.TurnRequest([]byte("{\r\n\t\"a\": \"\\n\"}\n"))
	w.TurnRequest([]byte("+no\tJSON\n"))
	ask(w, wire.Chat, `{"model": "m"}`)(gateway.Call{Status: 200, ReplyID: "r", Reply: scenario.Reply{Text: "<é>"}, Duration: time.Millisecond})
	w.BeginAttempt(2)
	callTool(w, "bash", `{"command": "ls"}`)(tools.Call{Outcome: contract.ToolError, Result: "a\nb", Exec: &contract.ExecCompleted{}})
	w.Step([]byte(`{"b":1}`), true)
	w.Step([]byte("*0:a\xff"), false)
	w.Step(nil, false)
	fmt.Fprint(w, "one\r\ntw")
	fmt.Fprint(w, "o\nthree")
	w.EndLog()
	late := ask(w, wire.Messages, "[")
	w.EndTurn()
	late(gateway.Call{Status: 200})
	w.Notef("%d%%", 5)
	fmt.Fprint(w, "last")
	check(w.Close())
	w.Notef("too late")

	const usage = `"usage":{"reported":false},"first_token_ms":0`
	wantLines(t, listing(r, Whole()),
		"1 turn_1 1.1 turn.request  {\t\"a\": \"\\n\"}",
		`2 turn_1 1.1 turn.request  "+no\tJSON\n"`,
		`3 turn_1 1.1 model.request call_3 {"model": "m"}`,
		`4 turn_1 1.1 model.reply call_3 {"status":200,"id":"r","text":"<é>",`+usage+`,"duration_ms":1}`,
		`5 turn_1 1.2 tool.request call_5 {"tool":"bash","args":{"command":"ls"}}`,
		`6 turn_1 1.2 tool.result call_5 {"outcome":"error","is_error":true,"result":"a\nb","exit_code":0}`,
		`7 turn_1 1.2 step  {"b":1}`,
		"8 turn_1 1.2 step  \"*0:a\ufffd\"",
		`9 turn_1 1.2 step  ""`,
		`10 turn_1 1.2 log  {"text":"one"}`,
		`11 turn_1 1.2 log  {"text":"two"}`,
		`12 turn_1 1.2 log  {"text":"three"}`,
		`13 turn_1 1.2 model.request call_13 "["`,
		`14 turn_1 1.2 model.reply call_13 {"status":0,`+usage+`,"duration_ms":0}`,
		`15  0.0 log  {"text":"5%","adapter":true}`,
		`16  0.0 log  {"text":"last"}`)
	wantLines(t, shown, "one", "two", "three", "last")
	turn := must(r.Turn(1, MaxReadBytes))
	if first, second := turn.Model[0], turn.Model[1]; first.API != wire.Chat || first.Side || !second.Side || first.Time.IsZero() || second.Time.Before(first.Time) {
		t.Errorf("the requests are %+v and %+v", first.Record, second.Record)
	}
	if prompt := must(r.Prompt(turn, turn.Model[1])); len(prompt.History) > 0 {
		t.Errorf("a request that is no JSON has the history %v", prompt.History)
	}
}

func TestAReplyGivesBackItsScript(t *testing.T) {
	w, r := begin(t, Options{})
	calls := []gateway.Call{
		{Status: 200, Reply: scenario.Reply{Thinking: "Hm.", HiddenThinking: true, Text: "So.", Call: "ls", Args: map[string]any{"path": "é"}}},
		{Status: 200, Reply: scenario.Reply{Calls: []scenario.Call{{Tool: "ls"}, {Tool: "say", Args: map[string]any{}}}}},
		{Status: 200, Reply: scenario.Reply{Empty: true, Refusal: true}},
		{Status: 502, Reply: scenario.Reply{Text: "S", Cut: scenario.CutDrop}, Failure: &contract.Failure{}},
		{Status: 429, Reply: scenario.Reply{Error: 429, RetryAfter: new(time.Second)}, Failure: &contract.Failure{}},
	}
	for _, call := range calls {
		ask(w, wire.Chat, "{}")(call)
	}
	for i, got := range must(r.Turn(1, MaxReadBytes)).Model {
		if !reflect.DeepEqual(got.Reply.Script(), calls[i].Reply) {
			t.Errorf("got %+v, want %+v", got.Reply.Script(), calls[i].Reply)
		}
	}
}

func TestATurnIsReadWithoutTheOthers(t *testing.T) {
	w, r := begin(t, Options{})
	ask(w, wire.Chat, `{"n":1}`)
	ask(w, wire.Messages, `{"max_tokens":1}`)
	w.Notef("damage me")
	w.EndTurn()
	w.BeginTurn(4, "turn_4")
	w.Notef("four")
	w.EndTurn()
	w.Notef("between")
	w.BeginTurn(5, "turn_5")
	w.Notef("five")
	check(w.Flush())
	path := filepath.Join(r.dir, fileName)
	check(os.WriteFile(path, bytes.Replace(must(os.ReadFile(path)), []byte(`{"seq":3,`), make([]byte, 9), 1), 0o600))

	span, _ := r.Span(4)
	wantLines(t, listing(r, span), `6 turn_4 4.1 log  {"text":"four","adapter":true}`, `7  0.0 log  {"text":"between","adapter":true}`)
	if before, found := r.RequestBefore(span); !found || before.Seq != 1 {
		t.Errorf("the main request before it is %+v", before)
	}
	for _, number := range []int{-1, 0, 2, 3, 6} {
		if turn := must(r.Turn(number, MaxReadBytes)); turn != nil {
			t.Errorf("there is a turn %d", number)
		}
	}
	if _, err := r.Turn(1, MaxReadBytes); !errors.Is(err, errDamaged) {
		t.Errorf("the damaged turn gave %v", err)
	}
}

func TestAFolderWithNoTraceHasNoRecord(t *testing.T) {
	r := must(Read(t.TempDir()))
	defer r.Close()
	if r.Exists() || r.Turns() != 0 || listing(r, Whole()) != nil || must(r.Turn(1, 1)) != nil {
		t.Error("it has something")
	}
}

func TestCallsArePairedWithTheReplyThatAskedForThem(t *testing.T) {
	w, r := begin(t, Options{})
	reply := func(calls ...scenario.Call) {
		ask(w, wire.Chat, "{}")(gateway.Call{Reply: scenario.Reply{Calls: calls}, Usage: contract.Usage{Reported: true, Input: 10}})
	}
	read := func(path string) scenario.Call {
		return scenario.Call{Tool: "read", Args: map[string]any{"path": path, "z": 1}}
	}
	reply(read("a"))
	callTool(w, "bash", `{}`)
	w.BeginAttempt(2)
	reply(read("a"), read("b"), scenario.Call{Tool: "write"}, read("c"))
	callTool(w, "read", `{"path":"changed"}`)
	callTool(w, "say", `{"text":"own"}`)(tools.Call{Outcome: contract.ToolOK})
	callTool(w, "read", `{"z":1,"path":"b"}`)
	reply() // a subagent's
	callTool(w, "read", `{"path":"a","z":1}`)
	w.Abandon(must(r.Turn(1, MaxReadBytes)).Tools[0].Record, "gone")

	turn := must(r.Turn(1, MaxReadBytes))
	var got []string
	for _, call := range turn.Calls() {
		got = append(got, call.Subject()+" "+string(call.Outcome))
	}
	wantLines(t, got, "a ", "own ok", "b ", "changed ")
	if steps := turn.Steps(); len(steps) != 2 || slices.Index(steps[0].Made, nil) != 2 || turn.Model[0].Made[0] != nil {
		t.Errorf("the steps are %+v", steps)
	}
	if turn.Tools[0].Outcome != contract.ToolAbandoned || turn.Usage().Input != 30 {
		t.Errorf("the first attempt has %+v, and all used %+v", turn.Tools[0], turn.Usage())
	}
}

func TestStepsAndLogAreBoundedInEachTurn(t *testing.T) {
	w, r := begin(t, Options{StepBytes: 1024})
	w.logBytes = maxLogBytes - 200
	for turn := 1; turn <= 2; turn++ {
		for range 3 {
			w.Step([]byte(`{"a":"`+strings.Repeat("x", 376)+`"}`), true)
			fmt.Fprintln(w, "line")
		}
		w.BeginTurn(turn+1, "turn")
	}
	all := strings.Join(listing(r, Whole()), "\n")
	for text, want := range map[string]int{`{"a":`: 4, "keeps 1.0 KiB of a turn's steps": 2, `"line"`: 4, "keeps 8.0 MiB of a turn's log": 1} {
		if got := strings.Count(all, text); got != want {
			t.Errorf("%s is there %d times, want %d", text, got, want)
		}
	}
}

func TestAFullTurnIsReportedAndTheNextIsKept(t *testing.T) {
	var failure error
	w, r := begin(t, Options{OnFailure: func(err error) { failure = err }})
	w.turnStart = -maxTurnBytes
	callTool(w, "ls", "{}")(tools.Call{})
	w.BeginTurn(2, "turn_2")
	callTool(w, "ls", "{}")(tools.Call{Result: strings.Repeat("x", 1000)})
	if !errors.Is(failure, ErrFull) || len(listing(r, Whole())) != 2 || w.Flush() != nil {
		t.Errorf("got %v and %q", failure, listing(r, Whole()))
	}
	if _, err := r.Turn(2, 1000); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the reader's limit: %v", err)
	}

	w.file.Close()
	w.TurnRequest([]byte("{}"))
	if !errors.Is(failure, os.ErrClosed) || !errors.Is(w.Flush(), os.ErrClosed) {
		t.Errorf("a file that cannot be written gave %v", failure)
	}
}

func TestASecretIsInNoByteOfTheFiles(t *testing.T) {
	const key, value, escaped = "sk-S3CR3T-key", "S3CR3T\"é\nS3CR3T", `S3CR3T\"\u00e9\nS3CR3T`
	long := strings.Repeat("S3CR3T.", 1000)
	secrets := redact.Set{}.With(redact.New(key)).WithVariable("V", value).WithVariable("LONG", long)
	w, r := begin(t, Options{})
	w.Mask(secrets)
	document := fmt.Sprintf(`{"text":"%s %s","arguments":%q}`, key, escaped, `{"a":"`+escaped+`"}`)
	for _, body := range []string{document, key + value, strings.Repeat("x", maxTextBytes-8) + long, strings.Repeat(long, 20)} {
		w.TurnRequest([]byte(body))
		w.Step([]byte(body), body == document)
		ask(w, wire.Chat, body)(gateway.Call{Reply: scenario.Reply{Text: key, Call: "say", Args: map[string]any{"text": value}}, Failure: &contract.Failure{Message: key}})
	}
	callTool(w, "say", document)(tools.Call{Result: value})
	w.Notef("%s", value)
	must(io.WriteString(w, key[:5]))
	must(io.WriteString(w, key[5:]+"\n"))
	check(w.Flush())

	for _, name := range []string{fileName, indexName} {
		if content := must(os.ReadFile(filepath.Join(r.dir, name))); bytes.Contains(content, []byte("S3CR3T")) || len(content) > 5*maxTextBytes {
			t.Errorf("%s has the secret, or too much: %d bytes", name, len(content))
		}
	}
	r.Reveal = secrets
	if call := must(r.Turn(1, MaxReadBytes)).Tools[0]; call.Subject() != redact.Mask+" "+value || call.Result != value {
		t.Errorf("revealed %q and %q", call.Subject(), call.Result)
	}
}

func TestFollowGetsEachRecordOfManyWritersOnce(t *testing.T) {
	const writers, each = 4, 10
	w, r := begin(t, Options{})
	var group sync.WaitGroup
	defer group.Wait()
	for range writers {
		group.Go(func() {
			for range each {
				ask(w, wire.Chat, "{}")(gateway.Call{})
				w.Step([]byte("{}"), true) // the last is left for the timer to flush
			}
		})
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var seen int64
	for record, err := range r.Follow(ctx, Whole()) {
		if seen++; err != nil || record.Seq != seen {
			t.Fatalf("record %d is %+v, %v", seen, record, err)
		}
		if seen == 3*writers*each {
			check(os.RemoveAll(r.dir)) // which ends it
		}
	}
}
