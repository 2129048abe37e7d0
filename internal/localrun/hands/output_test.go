package hands

import (
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestCopyToMarkHoweverTheStreamIsCut(t *testing.T) {
	const id = "JOB"
	nearMisses := rapid.SliceOf(rapid.SampledFrom([]string{"\x1e", "\x1eJ", "\x1eJO", "x", "042", "\n"}))
	testkit.Property(t, func(t *rapid.T) {
		want := strings.Join(nearMisses.Draw(t, "output"), "")
		stream, marked := want, rapid.Bool().Draw(t, "marked")
		if marked {
			stream += "\x1e" + id + "137late"
		}
		var pieces []io.Reader
		for stream != "" {
			n := rapid.IntRange(1, len(stream)).Draw(t, "piece")
			pieces, stream = append(pieces, strings.NewReader(stream[:n])), stream[n:]
		}
		var got strings.Builder
		code, found := copyToMark(&abortingWriter{w: &got}, io.MultiReader(pieces...), id)
		if got.String() != want || found != marked || marked && code != 137 {
			t.Fatalf("got %q, %d, %t", got.String(), code, found)
		}
	})
}
