package redact

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

func variables(pairs ...string) Set {
	set := Set{}.With(New(key))
	for pair := range slices.Chunk(pairs, 2) {
		set = set.WithVariable(pair[0], pair[1])
	}
	return set
}

func TestSetMasksValuesThatCouldBeSecret(t *testing.T) {
	for _, c := range []struct {
		set        Set
		text, want string
	}{
		{Set{}, key, key},
		{variables("MODE", "staging", "API_KEY", "abc", "USE_AUTH", "true"), "staging abc true", "staging abc true"},
		{variables("MODE", "12345678", "db_pass", "abcd"), "12345678 abcd " + key, "[env:MODE] [env:db_pass] [redacted]"},
		{variables("COPY", key), key, "[redacted]"},
		{variables("PASS", "hunter2", "URL", "db://me:hunter2@host"), "db://me:hunter2@host hunter2", "[env:URL] [env:PASS]"},
		{variables("TOKEN", "from-a-file\n"), "Bearer from-a-file.", "Bearer [env:TOKEN]."},
		{variables("DB_PASSWORD", "PASSWORD", "W", "redacted"), "PASSWORD " + key, "[env:DB_PASSWORD] [redacted]"},
		{variables("P", "pä\"ss&\n😀"), `pä\"ss&\n😀 p\u00e4\"ss&\n\ud83d\ude00 pä\"ss\u0026\n😀 p\\u00e4\\\"ss&\\n\\ud83d\\ude00`,
			"[env:P:json] [env:P:json] [env:P:json] [env:P:json:json]"},
	} {
		got := c.set.String(c.text)
		if again := c.set.String(got); got != c.want || again != c.want {
			t.Errorf("%q gave %q and then %q, want %q", c.text, got, again, c.want)
		}
	}
}

func TestAddingToASetLeavesItAsItWas(t *testing.T) {
	base := variables("A", "value-of-a")
	one, _ := base.WithVariable("B", "value-of-b"), base.WithVariable("C", "value-of-c")
	const text = "value-of-b value-of-c"
	if got := base.String(text) + "; " + one.String(text); got != text+"; [env:B] value-of-c" {
		t.Errorf("got %q", got)
	}
}

func TestSetMasksAlikeHoweverTheTextIsDivided(t *testing.T) {
	const short, long = "SECRET", "SECRET\nof two linés"
	set := variables("SECRET", short, "LONG", long)
	reference := strings.NewReplacer("[env:SECRET]", "[env:SECRET]", long, "[env:LONG]", short, "[env:SECRET]", key, Mask)
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{key, key[:3], key[3:], short, long, long[:9], "[env:", "]", "é"})).Draw(t, "parts"), "")
		var pieces []string
		var written strings.Builder
		w := set.Writer(&written)
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "size")
			if _, err := io.WriteString(w, rest[:n]); err != nil {
				t.Fatal(err)
			}
			pieces, rest = append(pieces, rest[:n]), rest[n:]
		}
		w.Close()
		for _, got := range []string{set.String(text), written.String(), strings.Join(slices.Collect(set.Pieces(slices.Values(pieces))), "")} {
			if want := reference.Replace(text); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func TestSetMasksJSONAndUnmasksIt(t *testing.T) {
	set := variables("URL", "https://a/é", "PIN_KEY", "4096")
	// The value straddles the pieces in which a long string is read.
	long := strings.Repeat("x", 32<<10-4)
	for _, c := range []struct{ document, masked, unmasked string }{
		{`{"a": "https \u00e9\/\ud800", "b": 1.0}`, "", ""},
		{`{"https:\/\/a\/\u00e9": "` + key + `"}`, `{"[env:URL]": "[redacted]"}`, `{"https://a/é": "[redacted]"}`},
		{`[4096,-14096.5, "4096", 409, "\\"]`, `["[env:PIN_KEY] (a number)","-1[env:PIN_KEY].5 (a number)", "[env:PIN_KEY]", 409, "\\"]`, ""},
		{`["4096 \"1 (a number)", "[env:OTHER]"]`, `["[env:PIN_KEY] \"1 (a number)", "[env:OTHER]"]`, ""},
		{`"` + long + `https://a/é"`, `"` + long + `[env:URL]"`, ""},
	} {
		for _, want := range []*string{&c.masked, &c.unmasked} {
			if *want == "" {
				*want = c.document
			}
		}
		masked := set.JSON([]byte(c.document))
		if unmasked := set.Unmask(masked); string(masked) != c.masked || string(unmasked) != c.unmasked {
			t.Errorf("%.80s\ngave %.120s\nand  %.120s", c.document, masked, unmasked)
		}
	}
}

func TestAValueIsMaskedAndComesBackFromJSONInsideOfJSON(t *testing.T) {
	const heart = "s3cr3t-heart"
	odd := rapid.StringOfN(rapid.SampledFrom([]rune("\"\\\n\t/<&é😀\u2028\x01]n")), 0, 3, -1)
	testkit.Property(t, func(t *rapid.T) {
		value, depth := odd.Draw(t, "start")+heart+odd.Draw(t, "end"), rapid.IntRange(1, 3).Draw(t, "depth")
		set, want := variables("V", value), odd.Draw(t, "before")+" "+value+" "+odd.Draw(t, "after")
		document := []byte(want)
		for range depth {
			if rapid.Bool().Draw(t, "as Go") {
				document, _ = json.Marshal([]string{string(document)})
			} else {
				document = []byte(`["` + string(escape(nil, string(document))) + `"]`)
			}
		}
		masked := set.JSON(document)
		if !json.Valid(masked) || strings.Contains(string(masked), heart) {
			t.Fatalf("%s gave %s", document, masked)
		}
		got := []string{string(set.Unmask(masked))}
		for range depth {
			if err := json.Unmarshal([]byte(got[0]), &got); err != nil {
				t.Fatalf("%s came back as %s: %v", document, set.Unmask(masked), err)
			}
		}
		if got[0] != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestACutLeavesNoPartOfAValue(t *testing.T) {
	for _, value := range []string{"QWERTYUIOP", "QWQWQWQWQ", "QWERTYUIQ"} {
		set, text := variables("TOKEN", value), []byte("ab "+value+" cd "+value+" ef")
		for at := range text {
			start, end := set.String(string(set.WholeEnd(text[:at]))), set.String(string(set.WholeStart(text[at:])))
			if rest := strings.ReplaceAll(start+end, "[env:TOKEN]", ""); rest != "ab  cd  ef" {
				t.Errorf("%q cut at %d leaves %q and %q", text, at, start, end)
			}
		}
	}
}
