package stamp

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

// Brains keep these in their histories, so every later oc must read them.
func TestFormat1StillReads(t *testing.T) {
	want := Stamp{Reply: [6]byte{1, 2, 3, 4, 5, 6}, Chain: [3]byte{7, 8, 9}, Depth: 10, Index: 11, Flags: Stored | Followed, Tokens: 12}
	if got, issued := Read("resp_AEBAGBAFAYDQQCIABIAAWBIAAAAAZE7TJM"); !issued || got != want {
		t.Errorf("read %+v, issued: %t", got, issued)
	}
	sealed := Seal{Reply: want.Reply, Index: 2, Text: Sum(0, []byte("Hm")), Context: 3}
	if got, intact := Open("ocsim1AEBAGBAFAYAAEST2ZILQAAAAAPNQGYO3OQL25RBSLELXRHZT4IHQ37SWMPQPGHCO6X56LGT5QA2LW"); !intact || got != sealed {
		t.Errorf("opened %+v, intact: %t", got, intact)
	}
}

func TestAnyChangeIsNoticed(t *testing.T) {
	damage := func(t *rapid.T, text string) string {
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		other := rapid.SampledFrom([]string{"", "A", "B", "7", "a", "_", "\n", "=", "AA"}).Filter(func(s string) bool { return s != text[at:at+1] }).Draw(t, "other")
		return text[:at] + other + text[at+1:]
	}
	testkit.Property(t, func(t *rapid.T) {
		s, seal := rapid.Make[Stamp]().Draw(t, "stamp"), rapid.Make[Seal]().Draw(t, "seal")
		id := s.ID("call_", int(s.Index))
		if got, issued := Read(id); !issued || got != s || len(id) > 40 {
			t.Fatalf("%s reads as %+v", id, got)
		}
		if got, intact := Open(seal.String()); !intact || got != seal {
			t.Fatalf("%s opens as %+v", seal, got)
		}
		if _, issued := Read(damage(t, id)); issued {
			t.Fatal("a damaged id passes")
		}
		if _, intact := Open(damage(t, seal.String())); intact {
			t.Fatal("a damaged signature passes")
		}
	})
}
