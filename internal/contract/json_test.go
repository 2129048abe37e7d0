package contract

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestPiecesAddUpToTheTextWhereverTheyEnd(t *testing.T) {
	parts := []string{"a", "u", "é", "日", "😀", `\\`, `\"`, `\n`, `\u00e9`, `\ud83d\ude00`, `\uD83D`, `\uDE00`, `\ud7ff`, "\xff", "\x80", "\xe6\x97"}
	testkit.Property(t, func(t *rapid.T) {
		document := []byte(`"` + strings.Repeat("x", pieceBytes-rapid.IntRange(0, 14).Draw(t, "short")) +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 6, 20).Draw(t, "parts"), "") + `"`)
		var want string
		var text Text
		if json.Unmarshal(document, &want) != nil || Decode(document, &text) != nil {
			t.Fatal("it is not JSON")
		}
		if got := strings.Join(slices.Collect(text.Pieces()), ""); got != want {
			t.Fatalf("got %q, want %q", strings.TrimLeft(got, "x"), strings.TrimLeft(want, "x"))
		}
	})
}

func TestDecodeKeepsOnlyTheStartOfAString(t *testing.T) {
	var got struct {
		Long, Number string
		Whole        Text
	}
	long := strings.Repeat("x", 3*pieceBytes)
	err := Decode([]byte(`{"Number":7,"Long":"`+long+`","Whole":"`+long+`"}`), &got)
	if err != nil || len(got.Long) != pieceBytes || got.Number != "" || string(got.Whole) != long {
		t.Errorf("got %d and %d bytes, %q and %v", len(got.Long), len(got.Whole), got.Number, err)
	}
}
