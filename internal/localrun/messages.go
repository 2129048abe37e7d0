package localrun

import (
	"cmp"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
)

// messageBody encodes a contract.Message piece by piece, with its secrets masked. size is about that of the text.
func (s *Session) messageBody(text iter.Seq[string], size int, awaitingInput bool) contract.Raw {
	const envelope = 64
	contract.MakeRoom(size)
	body := append(make([]byte, 0, size+envelope), `{"text":"`...)
	var quoted []byte
	for piece := range s.secrets().Pieces(text) {
		quoted, _ = jsontext.AppendQuote(quoted[:0], piece) // it only tells of a U+FFFD that it wrote
		body = append(body, quoted[1:len(quoted)-1]...)
	}
	if awaitingInput {
		return append(body, `","awaiting_input":true}`...)
	}
	return append(body, `"}`...)
}

// addText commits the assistant's text from a step.
func (a *attempt) addText(text contract.Text) {
	size := len(text)
	if !utf8.Valid(text) {
		size *= len("\uFFFD") // which each byte may become
	}
	body := a.session.messageBody(text.Pieces(), size, false)
	a.lastTextSeq = a.events.addOnce(a.events.draft(contract.EventAgentMessage, contract.LevelProgress, body), body)
}

// promoteText gives the user the last assistant text of a turn that said nothing to them.
func (a *attempt) promoteText() {
	if a.resultSeq == 0 && a.lastTextSeq != 0 {
		a.tellUser(contract.Raw(a.events.read(a.lastTextSeq).Body))
	}
}

func (a *attempt) say(text string, awaitingInput bool) {
	a.tellUser(a.session.messageBody(slices.Values([]string{text}), len(text), awaitingInput))
}

func (a *attempt) tellUser(body contract.Raw) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.resultSeq = cmp.Or(a.events.addOnce(a.events.draft(contract.EventAgentMessage, contract.LevelUser, body), body), a.resultSeq)
}
