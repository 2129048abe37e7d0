package simulator

import (
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

func TestAStreamIsAwkwardByDefaultAndTheSameEachTime(t *testing.T) {
	reply := scenario.Reply{Text: "Checking.", Call: "say", Args: map[string]any{"text": `a "b"`}}
	for api, awkward := range map[wire.API][]string{
		wire.Messages:  {`"text":"he"`, "event: ping", `"partial_json":""`, `\\","type"`, `"output_tokens":1}`, `"usage":{"output_tokens":8}`},
		wire.Responses: {`"delta":"he"`, "event: response.in_progress", `\\","item_id"`},
		wire.Chat:      {`"content":"he"`, `"arguments":""`, `\\"},"index"`, `"usage":null`, `"choices":[]`},
	} {
		r, _ := wire.Parse(api, []byte(`{"stream":true,"stream_options":{"include_usage":true}}`))
		stream := func() string {
			w := httptest.NewRecorder()
			New(Manner{}).Script().Answer(r, reply).Write(w)
			return regexp.MustCompile(`[A-Z2-7]{26,}|\d{10}`).ReplaceAllString(w.Body.String(), "ID or time")
		}
		got := stream()
		if i := slices.IndexFunc(awkward, func(part string) bool { return !strings.Contains(got, part) }); i >= 0 {
			t.Errorf("%s: no %s in:\n%s", api, awkward[i], got)
		}
		if again := stream(); again != got {
			t.Errorf("%s: once\n%s\nand then\n%s", api, got, again)
		}
	}
}
