package gateway

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// The simulator plays the provider here, and the official clients' test vouches for its streams.
func TestALiveBadDayIsReadAsTheReplyThatStagesIt(t *testing.T) {
	for api, provider := range map[API]string{APIMessages: "anthropic", APIResponses: "openai", APIChat: "openai"} {
		replies := []scenario.Reply{
			{Empty: true}, {Refusal: true, Text: "No."}, {Error: 429, Text: "Wait.", RetryAfter: new(1500 * time.Millisecond)},
			{Text: "Half", Cut: scenario.CutMaxTokens}, {Text: "Half", Cut: scenario.CutError}, {Text: "Half", Cut: scenario.CutDrop},
		}
		if api != APIChat {
			replies = append(replies, scenario.Reply{Thinking: "Hm.", Text: "Yes."}, scenario.Reply{HiddenThinking: true, Call: "ls", Args: map[string]any{"path": "."}})
		}
		body := plainRequest(api, true)
		request := must(wire.Parse(api, []byte(body)))
		for _, reply := range replies {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if reply.Error != 0 {
					writeFailure(w, api, reply.Error, reply.Text, reply.RetryAfter)
					return
				}
				simulator.New(simulator.Manner{}).Script().Answer(request, reply).Write(w)
			}))
			defer server.Close()
			b := newBrain(t, Options{Live: must(NewLive(LiveOptions{Provider: provider, URL: server.URL, Model: "m", Effort: "auto", Environ: []string{"ANTHROPIC_API_KEY=" + key, "OPENAI_API_KEY=" + key}}))})
			stream := b.stream(t.Context(), apiURLs()[api], body)
			if diff := cmp.Diff(reply, (<-b.ended).Reply); diff != "" {
				t.Errorf("%s: %s", api, diff)
			}
			stream.Close()
		}
	}
}
