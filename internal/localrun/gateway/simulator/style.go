package simulator

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Style is how a reply is streamed. None of them waits, and each cuts the same reply in the same places.
type Style int

const (
	// Real sends text and arguments in pieces, with pings, as a provider does on any day.
	Real Style = iota
	// Tidy sends each text whole, all usage together, and no event that could be left out.
	Tidy
	// Odd is Real with events that a client need not know, and with each event split over two packets.
	Odd
)

// pieces cuts text where a careless client goes wrong: inside words, and inside an escape.
func (s Style) pieces(text string) []string {
	if text == "" {
		return nil
	}
	cuts := []int{0, len(text)}
	if s != Tidy {
		cuts = append(cuts, 1, len(text)/3, 2*len(text)/3, strings.IndexByte(text, '\\')+1, len(text)-1)
	}
	for i, at := range cuts {
		cuts[i] = runeStart(text, at)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	var pieces []string
	for i, end := range cuts[1:] {
		pieces = append(pieces, text[cuts[i]:end])
	}
	return pieces
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// cutShort ends a call's arguments inside their last value, so that those before it are whole.
func cutShort(arguments string) string {
	return arguments[:runeStart(arguments, max(len(arguments)-len(`x"}`), min(len(arguments), 1)))]
}

// outlet takes one event, or one whole body, in each Write, and sends it at once.
type outlet struct {
	http.ResponseWriter
	answer *Answer
}

func (o *outlet) Write(data []byte) (int, error) {
	switch a := o.answer; {
	case !a.request.Stream && a.reply.Cut == scenario.CutDrop:
		o.send(data[:len(data)/2])
	case a.request.Stream && a.style == Odd:
		// The split is inside a character, if there is one of several bytes.
		at := len(data) / 2
		if wide := bytes.IndexFunc(data, func(c rune) bool { return c >= utf8.RuneSelf }); wide >= 0 {
			at = wide + 1
		}
		o.send(data[:at])
		o.send(data[at:])
	default:
		o.send(data)
	}
	return len(data), nil
}

func (o *outlet) send(data []byte) {
	wire.Send(o.ResponseWriter, data)
	_ = http.NewResponseController(o.ResponseWriter).Flush() // a brain that has hung up needs no more
}

// comment is what OpenRouter and DeepSeek send to keep a connection open.
const comment = ": keep-alive\n\n"
