package gateway

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit/standin"
)

// BenchmarkFirstToken reports the median time that the gateway adds before the
// first token, on warm connections. The starters' first requests are under 30 KB.
func BenchmarkFirstToken(b *testing.B) {
	for _, name := range []string{"messages", "relay"} {
		for _, kilobytes := range []int{30, 100, 400} {
			b.Run(fmt.Sprintf("%s/%dKB", name, kilobytes), func(b *testing.B) { benchmarkFirstToken(b, name, kilobytes) })
		}
	}
}

func benchmarkFirstToken(b *testing.B, pairing string, kilobytes int) {
	message := `{"role":"user","content":[{"type":"text","text":"` + strings.Repeat(`A line of a \"file\".\n`, 41) + `"}]}`
	field, path := "messages", "/v1/messages"
	if pairing == "relay" {
		field, path = "input", "/chat/completions"
	}
	body := fmt.Sprintf(`{"model":"m","stream":true,%q:[%s]}`, field, strings.Join(slices.Repeat([]string{message}, kilobytes), ","))

	provider := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		r.Body = io.NopCloser(strings.NewReader(`{"stream":true}`))
		(&standin.Provider{Steps: []standin.Step{{Text: "Hello"}}}).ServeHTTP(w, r)
	})
	server := httptest.NewServer(provider)
	defer server.Close()
	p := pairings()[pairing]
	through := liveBrainAt(b, LiveOptions{Provider: p.provider, Effort: project.EffortHigh}, provider)
	direct := &brain{t: b, transport: &http.Transport{}}
	defer direct.transport.CloseIdleConnections()

	var added []time.Duration
	for b.Loop() {
		added = append(added, firstToken(b, through, p.url, body)-firstToken(b, direct, server.URL+path, body))
		<-through.began
		<-through.ended
	}
	slices.Sort(added)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(contract.Milliseconds(added[len(added)/2]), "added-ms")
}

func firstToken(b *testing.B, client *brain, url, body string) time.Duration {
	start := time.Now()
	stream := client.stream(b.Context(), url, body)
	defer stream.Close()
	readUntil(stream, "Hello")
	elapsed := time.Since(start)
	_, _ = io.Copy(io.Discard, stream)
	return elapsed
}
