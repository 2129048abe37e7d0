package sse

import (
	"bufio"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/testkit"
)

const key = "sk-sk-test-0123"

func masked(stream string) (string, error) {
	var out []byte
	for event, err := range Mask(Read(iotest.OneByteReader(strings.NewReader(stream)), 1<<10), redact.New(key)) {
		if err != nil {
			return string(out), err
		}
		out = append(out, event.Bytes()...)
	}
	return string(out), nil
}

func TestFraming(t *testing.T) {
	got, err := masked(": " + key + "\r\n\r\n\nevent: a\r\ndata:{\ndata: }\n\ndata: [DONE]")
	if want := ": [redacted]\n\nevent: a\ndata: {\ndata: }\n\ndata: [DONE]\n\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := masked(strings.Repeat("x", 2<<10)); !errors.Is(err, bufio.ErrTooLong) {
		t.Errorf("a long line: %v", err)
	}
}

func TestMaskAcrossDeltas(t *testing.T) {
	shapes := map[string]string{
		"text":              `{"type":"content_block_delta","index":1,"delta":{"text":%q}}`,
		"partial_json":      `{"type":"content_block_delta","index":2,"delta":{"partial_json":%q}}`,
		"delta":             `{"type":"response.output_text.delta","output_index":0,"delta":%q}`,
		"reasoning_content": `{"choices":[{"index":0,"delta":{"reasoning_content":%q}}]}`,
		"arguments":         `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":%q}}]}}]}`,
	}
	between := []string{"", ": alive\n\n", "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"s\"}}]}\n\n"}
	for name, shape := range shapes {
		deltas := regexp.MustCompile(`"` + name + `":"([^"]*)"`)
		testkit.Property(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{key, key[:3], key[:9], key[3:], "s", " "})).Draw(t, "parts"), "")
			var stream string
			for rest := text; rest != ""; {
				n := rapid.IntRange(1, min(len(rest), 40)).Draw(t, "size")
				stream += fmt.Sprintf("data: "+shape+"\n\n", rest[:n]) + rapid.SampledFrom(between).Draw(t, "between")
				rest = rest[n:]
			}
			out, err := masked(stream)
			var got string
			for _, match := range deltas.FindAllStringSubmatch(out, -1) {
				got += match[1]
			}
			if want := strings.ReplaceAll(text, key, redact.Mask); got != want || err != nil {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
			if !strings.Contains(text, key) && out != stream {
				t.Fatalf("a stream without the key became %q", out)
			}
		})
	}
}

func TestMaskWaitsNoLongerThanItMust(t *testing.T) {
	m := masker{secret: redact.New(key), open: map[channel][]piece{}}
	for _, step := range []struct {
		data     string
		released int
	}{
		{`{"index":0,"delta":{"text":"Two "}}`, 1},
		{`{"index":0,"delta":{"text":"files"}}`, 0},
		{`{"index":0,"delta":{"text":" pass"}}`, 1},
		{`{"index":0,"type":"content_block_stop"}`, 2},
	} {
		released := 0
		m.push(Event{Data: []byte(step.data)})
		m.release(func(Event, error) bool { released++; return true })
		if released != step.released {
			t.Errorf("%s released %d events, want %d", step.data, released, step.released)
		}
	}
}
