package gateway

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit/standin"
)

func TestTheRelayFailsRatherThanDropAPartOfTheAnswer(t *testing.T) {
	const end = "\n\n" + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	for name, body := range map[string]string{
		"broken JSON":      `data: {"choices":[{"delta":{"content":"Do not` + end,
		"object arguments": `data: {"choices":[{"delta":{"tool_calls":[{"id":"1","function":{"name":"ls","arguments":{"path":"a"}}}]}}]}` + end,
		"no stream":        `{"choices":[{"message":{"content":[{"text":"Hi"}]},"finish_reason":"stop"}]}`,
	} {
		b, _ := newLiveBrain(t, LiveOptions{Provider: "openai-compatible"}, standin.Step{Status: 200, Body: body})
		got := b.post(responsesURL, requestTo(responsesURL, true)).body
		wantAll(t, got, "response.failed", "cannot read the provider's reply")
		if call := b.call(); call.Failure == nil || strings.Contains(got, "response.completed") {
			t.Errorf("%s: call = %+v, and the brain got %s", name, call, got)
		}
	}
}

func TestAReplyThatIsPartlyReadArrivesWithAWarning(t *testing.T) {
	for _, test := range [][2]string{
		{"messages", `{"content":[{"type":"text","text":"Hi"}],"usage":{"input_tokens":"7"}}`},
		{"responses", `{"output":[{"type":"message","content":"Hi"},{"input":{}}],"usage":{"input_tokens":7}}`},
		{"chat", `{"choices":[{"message":{"content":[{"text":"Hi"}]}}]}`},
		{"relay", `{"choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":"7"}}`},
		{"relay", `{"choices":[{"message":{"content":"Hi","reasoning":{}}}]}`},
	} {
		p := pairings()[test[0]]
		b, _ := newLiveBrain(t, LiveOptions{Provider: p.provider}, standin.Step{Status: 200, Body: test[1]})
		wantAll(t, b.post(p.url, requestTo(p.url, false)).body, "Hi")
		wantAll(t, b.warned(), "cannot read all of a reply")
	}
}

func TestAnOrdinaryReplyGetsNoWarning(t *testing.T) {
	for name, p := range pairings() {
		b, _ := newLiveBrain(t, LiveOptions{Provider: p.provider}, standin.Step{Reasoning: "Hm", Text: "Hi", Tool: p.tool, Args: "{}"})
		if b.post(p.url, requestTo(p.url, true)); b.warned() != "" {
			t.Errorf("%s: %s", name, b.warned())
		}
	}
}

func TestAnUnreadableCertificateFileIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing.pem")
	b := newBrain(t, Options{AllowHosts: []string{"allowed.invalid"}, Environ: []string{"SSL_CERT_FILE=" + missing}})
	wantAll(t, b.warned(), "cannot read SSL_CERT_FILE", missing)
}
