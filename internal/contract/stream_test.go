package contract

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

func readLines(r io.Reader) (lines []Line, end error) {
	for reader := NewStreamReader(r); ; {
		line, err := reader.Next()
		if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
}

// However the bytes arrive, the reader must agree with a plain split on LF.
func FuzzStreamReader(f *testing.F) {
	for _, seed := range []string{
		"", "{}\r\n\r\n\n{}", "{\"kind\":\"a\u2028b\u0085c\rd\"}\n", "[1]\nnull\n\xff\n", `{"kind":7,"error":{"message":[]}}`,
		strings.Repeat("x", 64<<10) + "\n{}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		var want []Line
		for i, text := range bytes.Split(stream, []byte("\n")) {
			if text = bytes.Trim(text, " \t\r"); len(text) > 0 {
				want = append(want, Line{Number: i + 1, Text: text})
			}
		}
		for _, source := range []io.Reader{iotest.DataErrReader(bytes.NewReader(stream)), iotest.OneByteReader(bytes.NewReader(stream))} {
			if got, end := readLines(source); !errors.Is(end, io.EOF) || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %d lines and %v, want %d", len(got), end, len(want))
			}
		}
		for _, line := range want {
			if step, err := line.Step(); err == nil {
				step.Failure()
			}
		}
	})
}

type endlessLine struct{}

func (endlessLine) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessLineIsRefusedInBoundedMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, end := readLines(io.MultiReader(strings.NewReader("{}\n\n"), endlessLine{}))
	runtime.ReadMemStats(&after)
	if tooLong, ok := errors.AsType[*LineTooLongError](end); !ok || tooLong.Number != 3 {
		t.Errorf("got %v, want line 3 to be too long", end)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > MaxLineBytes*11/10 {
		t.Errorf("allocated %d MB", allocated>>20)
	}
}

func TestLineCutByAnErrorIsDropped(t *testing.T) {
	lines, end := readLines(io.MultiReader(strings.NewReader("{}\n{\"kind\":"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if len(lines) != 1 || !errors.Is(end, io.ErrUnexpectedEOF) {
		t.Errorf("got %d lines and %v", len(lines), end)
	}
}

func TestOnlyAnObjectIsAStep(t *testing.T) {
	for text, isStep := range map[string]bool{`{}`: true, `{"kind":7}`: true, `null`: false, `[{}]`: false, `"done"`: false, `{"kind":`: false, `{} {}`: false} {
		if _, err := (Line{Number: 1, Text: []byte(text)}).Step(); (err == nil) != isStep {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestFailureTakesAnyShape(t *testing.T) {
	for detail, want := range map[string][2]string{
		`{"type":"model_error","message":"no"}`: {"model_error", "no"},
		`"no"`:                                  {"", "no"},
		`{"type":"t","message":7}`:              {"t", `{"type":"t","message":7}`},
		`null`:                                  {"", ""},
		`[1]`:                                   {"", "[1]"},
		``:                                      {"", ""},
	} {
		if kind, message := (Step{Error: []byte(detail)}).Failure(); [2]string{kind, message} != want {
			t.Errorf("%s: got %q and %q", detail, kind, message)
		}
	}
}
