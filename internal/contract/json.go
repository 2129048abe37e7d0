package contract

import (
	"errors"
	"iter"
	"runtime"
	"runtime/debug"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

const (
	// LargeBytes is the size from which a line or a body is copied as little as can be.
	LargeBytes = 1 << 20
	pieceBytes = 32 << 10
)

// MakeRoom comes before an allocation of the given size. Left to itself, the
// collector would keep earlier copies of a large line until the heap had doubled.
func MakeRoom(size int) {
	if size >= LargeBytes {
		debug.FreeOSMemory()
	}
}

// Raw is a valid JSON value. Decoding one copies nothing: it is a part of the
// document, and so keeps all of that in memory.
type Raw []byte

// UnmarshalJSON implements json.Unmarshaler, for a document that is not reused.
func (r *Raw) UnmarshalJSON(data []byte) error {
	*r = data
	return nil
}

// Pieces yields the value in short runs, none of which ends inside a character or an escape.
func (r Raw) Pieces() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		const collections = 48
		collectEvery := max(4, len(r)/pieceBytes/collections)
		for rest, count := r, 1; len(rest) > 0; count++ {
			size := pieceSize(rest)
			if !yield(rest[:size]) {
				return
			}
			// What was made of the pieces would otherwise pile up to the size of the whole.
			if rest = rest[size:]; len(r) >= LargeBytes && count%collectEvery == 0 {
				runtime.GC()
			}
		}
	}
}

func pieceSize(data []byte) (size int) {
	if len(data) <= pieceBytes {
		return len(data)
	}
	for size < pieceBytes {
		switch {
		case data[size] != '\\':
			size++
		case data[size+1] == 'u':
			size += len(`\u0000`)
		default:
			size += len(`\n`)
		}
	}
	rest := data[size:]
	if len(rest) >= 6 && string(rest[:2]) == `\u` && rest[2]|0x20 == 'd' && rest[3]|0x20 >= 'c' {
		return size + len(`\udc00`) // the second half of a surrogate pair
	}
	for end := min(len(data), size+utf8.UTFMax-1); size < end && !utf8.RuneStart(data[size]); {
		size++
	}
	return size
}

// Text is a JSON string that may be as long as a line, and so is decoded in
// pieces. It holds what stands between the quotes, and copies as little as Raw.
type Text Raw

// UnmarshalJSON leaves the text empty for a value that is not a string.
func (t *Text) UnmarshalJSON(data []byte) error {
	*t = textOf(data)
	return nil
}

func textOf(value []byte) Text {
	if len(value) == 0 || value[0] != '"' {
		return nil
	}
	return value[1 : len(value)-1]
}

// Pieces yields the text in order. What is not valid Unicode becomes U+FFFD.
func (t Text) Pieces() iter.Seq[string] {
	return func(yield func(string) bool) {
		var quoted, plain []byte
		for piece := range Raw(t).Pieces() {
			quoted = append(append(append(quoted[:0], '"'), piece...), '"')
			plain, _ = jsontext.AppendUnquote(plain[:0], quoted) // it only tells of a U+FFFD that it wrote
			if !yield(string(plain)) {
				return
			}
		}
	}
}

// Start returns the first piece, which is thousands of characters if there is a second.
func (t Text) Start() string {
	for piece := range t.Pieces() {
		return piece
	}
	return ""
}

// Decode reads a part of a step. As in production, a name's case counts. It keeps only the Start
// of a string, so a field that must be whole is a Text. It fails only if data is
// not JSON; a field of the wrong type is left empty, and does not hide the rest.
func Decode(data []byte, into any) error {
	return unmarshal(data, into, keepStart, json.MatchCaseInsensitiveNames(false))
}

// keepStart is made once, since it caches which types it applies to.
var keepStart = json.WithUnmarshalers(json.UnmarshalFromFunc(decodeStart))

func decodeStart(decoder *jsontext.Decoder, into *string) error {
	value, err := decoder.ReadValue()
	if value.Kind() == '"' {
		*into = textOf(value).Start()
	}
	return err
}

func unmarshal(data []byte, into any, options ...json.Options) error {
	err := json.Unmarshal(data, into, jsonv1.DefaultOptionsV1(), json.JoinOptions(options...))
	if errors.As(err, new(*jsonv1.UnmarshalTypeError)) {
		return nil
	}
	return err
}

// Encode writes JSON on one line, and leaves <, > and & as they are. A Raw is taken without a copy.
func Encode(value any) ([]byte, error) {
	if raw, ok := value.(Raw); ok {
		return raw, nil
	}
	return json.Marshal(value, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
}

// Canonical gives equal values one spelling, whatever the order of their keys.
func Canonical(value []byte) []byte {
	sorted, _ := jsontext.AppendFormat(nil, value, jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true)) // or else it stays as it is
	return sorted
}
