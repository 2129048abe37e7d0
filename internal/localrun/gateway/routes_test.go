package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/standin"
)

// TestEveryRouteAndEffort takes its table from the manual, so the two cannot differ.
func TestEveryRouteAndEffort(t *testing.T) {
	manual := string(must(os.ReadFile(filepath.Join(testkit.Root(t), "docs", "live-models.md"))))
	for api, url := range apiURLs() {
		for _, provider := range Providers() {
			t.Run(fmt.Sprint(api, " to ", provider), func(t *testing.T) {
				_, row, documented := strings.Cut(manual, fmt.Sprintf("\n| %s | %s | ", api, provider))
				row, _, _ = strings.Cut(strings.ReplaceAll(row, "`", ""), " |\n")
				cells := strings.Split(row, " | ")
				if !documented {
					b, _ := newLiveBrain(t, LiveOptions{Provider: provider}, standin.Step{Text: "hello"})
					wantAll(t, b.post(url, requestTo(url, false)).body, "which the provider "+provider+" does not serve")
					return
				}
				want := map[project.Effort]string{"auto": "", "off": cells[1], "low": cells[2], "high": cells[3], "max": cells[4]}
				for effort, fields := range want {
					b, server := newLiveBrain(t, LiveOptions{Provider: provider, Effort: effort}, standin.Step{Text: "hello"})
					if got := b.post(url, requestTo(url, true)); got.status != http.StatusOK || b.call().Reply.Text != "hello" {
						t.Fatalf("%s: %+v", effort, got)
					}
					sent := server.Requests()[0]
					if path, _, _ := strings.Cut(sent.URI, "?"); path != cells[0] || addedFields(sent.Body) != fields {
						t.Errorf("%s: sent %s %s, want %s with %q", effort, sent.URI, sent.Body, cells[0], fields)
					}
					if asksForAPIKey := api == APIMessages && provider != "openrouter"; asksForAPIKey != (sent.Header.Get("X-Api-Key") == key) {
						t.Errorf("%s: headers %v", effort, sent.Header)
					}
					if sticky := strings.Contains(sent.Body, "session_id"); sticky != (provider == "openrouter") {
						t.Errorf("%s: sent %s", effort, sent.Body)
					}
				}
			})
		}
	}
}

// addedFields lists, as the manual does, what a body has beyond a plain request.
func addedFields(body string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(body), &fields)
	var added []string
	for name, value := range fields {
		if slices.Contains([]string{"model", "messages", "input", "max_tokens", "stream", "stream_options", "session_id"}, name) {
			continue
		}
		nested, ok := value.(map[string]any)
		if !ok {
			added = append(added, fmt.Sprintf("%s=%v", name, value))
		}
		for inner, value := range nested {
			added = append(added, fmt.Sprintf("%s.%s=%v", name, inner, value))
		}
	}
	slices.Sort(added)
	return strings.Join(added, " ")
}
