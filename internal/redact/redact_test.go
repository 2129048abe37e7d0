package redact

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

const key = "sk-sk-a/b-0123"

func TestWriterMasksTheSecretHoweverItIsDivided(t *testing.T) {
	secret := New(key)
	testkit.Property(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{key, key[:3], key[:9], key[3:], "s", "é", "\n"})).Draw(t, "parts")
		text := strings.Join(parts, "")
		var got strings.Builder
		w := secret.Writer(&got)
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "size")
			if _, err := io.WriteString(w, rest[:n]); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		if want := strings.ReplaceAll(text, key, Mask); got.String() != want {
			t.Fatalf("got %q, want %q", got.String(), want)
		}
	})
}

func TestWriterHoldsBackOnlyAPossibleStart(t *testing.T) {
	var got strings.Builder
	fmt.Fprint(New(key).Writer(&got), "the task-sk")
	if got.String() != "the ta" {
		t.Errorf("wrote %q", got.String())
	}
}

func TestJSON(t *testing.T) {
	for data, want := range map[string]string{
		`{"b": "\n", "a": 1.0}`:                    `{"b": "\n", "a": 1.0}`,
		`{"b": "sk-sk-a/b-0123"}`:                  `{"b": "[redacted]"}`,
		`[1e400, {"b": "x \u0073k-sk-a\/b-0123"}]`: `[1e400,{"b":"x [redacted]"}]`,
		`<p>bad key \ sk-sk-a/b-0123, go away</p>`: `<p>bad key \ [redacted], go away</p>`,
	} {
		if got := New(key).JSON([]byte(data)); string(got) != want {
			t.Errorf("JSON(%s) = %s, want %s", data, got, want)
		}
	}
}

func TestAWordIsNoSecret(t *testing.T) {
	for _, word := range []string{"", "ollama"} {
		if got := New(word).String("ask ollama"); got != "ask ollama" {
			t.Errorf("%q: %q", word, got)
		}
	}
}

func TestPiecesMaskTheSecretHoweverItIsDivided(t *testing.T) {
	const text = "a " + key + key + " sk-"
	for size := 1; size <= len(text); size++ {
		var pieces []string
		for piece := range slices.Chunk([]byte(text), size) {
			pieces = append(pieces, string(piece))
		}
		if got := strings.Join(slices.Collect(New(key).Pieces(slices.Values(pieces))), ""); got != "a "+Mask+Mask+" sk-" {
			t.Errorf("in pieces of %d: %q", size, got)
		}
	}
}
