package trace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit"
)

// prose is text that differs for each seed.
func prose(seed, size int) string {
	random, text := rand.New(rand.NewPCG(uint64(seed), 0)), make([]byte, size)
	for i := range text {
		text[i] = "etaoin shrdlu cmfw."[random.IntN(19)]
	}
	return string(text)
}

// store adds a request that has been parsed elsewhere.
func store(w *Writer, api wire.API, body string) func(gateway.Call) {
	observer := w.FollowModel(gateway.Observer{})
	observer.Began(gateway.Request{API: api, Main: true, JSON: &wire.Node{}, Body: []byte(body)})
	return observer.Ended
}

func TestARequestComesBackByteForByte(t *testing.T) {
	w, r := begin(t, Options{})
	// The repeats have no place to cut at, and some of these look like the file's own marks.
	pieces := []string{prose(1, 700), prose(2, 130), strings.Repeat("a", maxPartBytes), strings.Repeat("1z ", 50), "+", "*0:a", "é😀\xff", `\n\u00e9\/\ud800`, `", 	"`}
	testkit.Property(t, func(t *rapid.T) {
		body := ` ["` + strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "") + `"] `
		if rapid.Bool().Draw(t, "forget") {
			w.parts.recent, w.parts.older = map[partKey]int64{}, w.parts.recent
		}
		store(w, wire.Chat, body)
		record, _ := r.RequestBefore(Span{from: w.size, request: w.lastRequest})
		if got := must(r.Body(record)); string(got) != body {
			t.Fatalf("got %q", got)
		}
	})
}

func TestATraceGrowsWithTheConversationAndNotWithItsSquare(t *testing.T) {
	const marker = `,"cache_control":{"type":"ephemeral"}`
	for name, shape := range map[string]struct {
		api                 wire.API
		start, message, end string
		marker              string
	}{
		"messages":  {wire.Messages, `{"model":"m","messages":[`, `{"role":%q,"content":[{"type":"text","text":%q%s}]}`, `],"system":"Be brief."}`, ""},
		"marked":    {wire.Messages, `{"model":"m","messages":[`, `{"role":%q,"content":[{"type":"text","text":%q%s}]}`, `],"system":"Be brief."}`, marker},
		"responses": {wire.Responses, `{"instructions":"Be brief.","input":[`, `{"type":"message","role":%q,"content":[{"type":"input_text","text":%q%s}]}`, `]}`, ""},
		"chat":      {wire.Chat, `{"messages":[`, `{"role":%q,"content":%q%s}`, `],"stream":true}`, ""},
	} {
		w, r := begin(t, Options{})
		var history, body string
		var at20 int64
		for turn := 1; turn <= 200; turn++ {
			input, answer := prose(turn, 20), prose(-turn, 40)
			body = shape.start + history + fmt.Sprintf(shape.message, "user", input, shape.marker) + shape.end
			history += fmt.Sprintf(shape.message+","+shape.message+",", "user", input, "", "assistant", answer, "")
			w.BeginTurn(turn, "turn")
			w.TurnRequest(encode(contract.TurnRequest{Input: []contract.Input{{Role: "user", Content: input}}}))
			store(w, shape.api, body)(gateway.Call{Status: 200, Reply: scenario.Reply{Text: answer}})
			w.Step(encode(Log{Text: answer}), true)
			w.Notef("the turn ended")
			if turn == 20 {
				at20 = w.size
			}
		}
		if w.size > 12*at20 {
			t.Errorf("%s: %d bytes after 20 turns, and %d after 200", name, at20, w.size)
		}
		if got := must(r.Body(must(r.Turn(200, MaxReadBytes)).Model[0].Record)); !slices.Equal(got, []byte(body)) {
			t.Errorf("%s: the last request is not as it was sent", name)
		}
	}
}
