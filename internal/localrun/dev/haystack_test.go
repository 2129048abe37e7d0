package dev

import (
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func TestAnEarlierMessageIsFoundOnlyWhereItIsQuoted(t *testing.T) {
	for _, c := range []struct {
		message, system, user string
		found                 bool
	}{
		{"hi", "", "this", false},
		{"hi", "", "hi (at noon)", true},
		{"review", "You review code. Ask before a review.", "", false},
		{"review", "So far:\nuser: review\nyou: Done", "", true},
		{"review", `[{"user":"review"}]`, "", true},
		{"I am [env:NAME]", "", "I am Ada_Lovelace", true},
		{"key=[env:KEY]", "key=dummy1234", "", true},
		{"I am [env:NAME]", "", "hello", false},
	} {
		sent := newHaystack(wire.Prompt{System: []string{c.system}, History: []wire.Entry{{Kind: wire.KindUser, Text: c.user}}})
		if found := sent.take(c.message); found != c.found || sent.take(c.message) {
			t.Errorf("%+v: found is %t, or it is found twice", c, found)
		}
	}
}
