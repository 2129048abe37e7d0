package translate

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
)

func translate(sdk contract.SDK, totals *Totals, stream []byte) (texts []string, result Result) {
	translator, reader := New(sdk, totals), contract.NewStreamReader(bytes.NewReader(stream))
	for line, err := reader.Next(); err == nil; line, err = reader.Next() {
		if step, err := line.Step(); err == nil {
			for _, text := range translator.Step(step) {
				texts = append(texts, text.Start())
			}
		}
	}
	return texts, translator.Result()
}

// The streams in testdata were recorded from the real SDKs, against a model
// that reports the same usage for every request. tools, ask and resume are
// three turns of one conversation.
func TestRecordedStreams(t *testing.T) {
	const unreported, costOfRequest = -1, 0.0009475
	checks := []string{"I will run the checks.", "Finished: the checks pass."}
	staging := []string{"Staging it is."}
	var totals Totals
	for _, want := range []struct {
		stream   string
		texts    []string
		requests int64
		failure  string
	}{
		{"claude-tools", checks, 3, ""},
		{"claude-ask", nil, 1, ""},
		{"claude-resume", staging, 2, ""},
		{"claude-retry", []string{"ok"}, 1, ""},
		{"claude-max-turns", nil, 2, ""},
		{"claude-error", nil, 0, "402"},
		{"codex-tools", checks, 3, ""},
		{"codex-ask", []string{"Waiting for your reply."}, 2, ""},
		{"codex-resume", staging, 2, ""},
		{"codex-max-turns", nil, unreported, ""},
		{"codex-error", nil, unreported, "402"},
		{"pi-tools", checks, 3, ""},
		{"pi-ask", nil, 1, ""},
		{"pi-resume", staging, 2, ""},
		{"pi-retry", []string{"ok"}, 1, ""},
		{"pi-max-turns", nil, 2, ""},
		{"pi-error", nil, 0, "402"},
	} {
		stream, err := os.ReadFile(filepath.Join("testdata", want.stream+".ndjson"))
		if err != nil {
			t.Fatal(err)
		}
		sdk, _, _ := strings.Cut(want.stream, "-")
		texts, result := translate(contract.SDK(sdk), &totals, stream)
		if !slices.Equal(texts, want.texts) {
			t.Errorf("%s: texts = %q, want %q", want.stream, texts, want.texts)
		}
		if result.Failed != (want.failure != "") || !strings.Contains(result.Message, want.failure) {
			t.Errorf("%s: failed = %t with %q, want %q", want.stream, result.Failed, result.Message, want.failure)
		}

		n, cost := want.requests, result.Usage.CostUSD
		usage := contract.Usage{Reported: true, Input: 100 * n, Output: 15 * n, CacheCreation: 10 * n, CacheRead: 20 * n, CostUSD: cost}
		switch {
		case n == unreported:
			usage = contract.Usage{}
		case sdk == "codex":
			usage.Input, usage.CacheCreation, usage.CostUSD = 80*n, 0, nil
		case cost == nil || math.Abs(*cost-costOfRequest*float64(n)) > 1e-9:
			t.Errorf("%s: the cost is not that of %d requests", want.stream, n)
		}
		if result.Usage != usage {
			t.Errorf("%s: usage = %+v, want %+v", want.stream, result.Usage, usage)
		}
	}
}

func TestInvalidUsageIsNotReported(t *testing.T) {
	for sdk, stream := range map[contract.SDK]string{
		contract.SDKClaude: `{"msg":{"type":"result","usage":{"output_tokens":COUNT}}}`,
		contract.SDKCodex:  `{"msg":{"type":"turn.completed","usage":{"output_tokens":COUNT}}}`,
		contract.SDKPi:     `{"msg":{"type":"result","usage":{"output":COUNT}}}`,
	} {
		for count, valid := range map[string]bool{"0": true, "7": true, "null": false, "-1": false, "1.5": false, `"7"`: false, "1e400": false, "[]": false} {
			_, result := translate(sdk, &Totals{}, []byte(strings.Replace(stream, "COUNT", count, 1)))
			if result.Usage.Reported != valid {
				t.Errorf("%s with a count of %s: %+v", sdk, count, result.Usage)
			}
		}
	}
}

func TestStepsAreReadAsInProduction(t *testing.T) {
	const hello = `"message":{"role":"assistant","content":[{"type":"text","text":"Hello"},{"type":"text","text":" \n"}],"usage":{"output":7}}`
	for _, c := range []struct {
		name   string
		sdk    contract.SDK
		stream string
		texts  []string
		output int64
	}{
		{"kind is not read", contract.SDKClaude, `{"kind":"event","msg":{"type":"assistant",` + hello + `}}`, []string{"Hello"}, 0},
		{"kind is not enough", contract.SDKClaude, `{"kind":"assistant","msg":{` + hello + `}}`, nil, 0},
		{"case counts", contract.SDKCodex, `{"msg":{"type":"item.completed","Item":{"type":"agent_message","text":"Hello"}}}`, nil, 0},
		{"pi's messages are not summed", contract.SDKPi, `{"msg":{"type":"message_end",` + hello + `}}`, []string{"Hello"}, 0},
		{"pi's first result counts", contract.SDKPi, `{"msg":{"type":"result","usage":{"output":3}}}` + "\n" + `{"msg":{"type":"result","usage":{"output":5}}}`, nil, 3},
		{"and Claude's", contract.SDKClaude, `{"msg":{"type":"result"}}` + "\n" + `{"msg":{"type":"result","usage":{"output_tokens":5}}}`, nil, 0},
	} {
		if texts, result := translate(c.sdk, &Totals{}, []byte(c.stream)); !slices.Equal(texts, c.texts) || result.Usage.Output != c.output {
			t.Errorf("%s: texts %q with usage %+v", c.name, texts, result.Usage)
		}
	}
}

func TestCodexCountsThatFallAreNotReported(t *testing.T) {
	totals := Totals{Usage: contract.Usage{Reported: true, Input: 500}}
	if _, result := translate(contract.SDKCodex, &totals, []byte(`{"msg":{"type":"turn.completed","usage":{"input_tokens":100}}}`)); result.Usage.Reported {
		t.Errorf("usage = %+v", result.Usage)
	}
}

func FuzzTranslators(f *testing.F) {
	streams, _ := filepath.Glob("testdata/*-retry.ndjson")
	for _, path := range append(streams, "testdata/codex-tools.ndjson") {
		stream, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, sdk := range []contract.SDK{contract.SDKClaude, contract.SDKCodex, contract.SDKPi} {
			texts, result := translate(sdk, &Totals{}, stream)
			usage := result.Usage
			if slices.Contains(texts, "") || min(usage.Input, usage.Output, usage.CacheCreation, usage.CacheRead) < 0 ||
				!usage.Reported && usage != (contract.Usage{}) || usage.CostUSD != nil && *usage.CostUSD < 0 {
				t.Errorf("%s: texts %q with usage %+v", sdk, texts, usage)
			}
		}
	})
}
