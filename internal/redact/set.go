package redact

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
)

// VariableMask starts what stands for a variable's value. The name and "]" follow.
const VariableMask = "[env:"

// minNamedLength is the shortest value that is masked, if its name says that it is a secret.
const minNamedLength = 4

// These let Unmask give back what was there.
const (
	// escapedMark follows the name once for each time that the value was escaped for JSON.
	escapedMark = ":json"
	maxEscapes  = 2
	// numberMark ends the string that takes a number's place.
	numberMark = " (a number)"
)

var (
	secretName = regexp.MustCompile(`(?i)key|token|secret|pass|auth|credential`)
	// plainRun is text that no JSON encoder escapes.
	plainRun = regexp.MustCompile(`[\w-]+`)
	number   = regexp.MustCompile(`-?\d[\d.eE+-]*`)
)

// Set masks several secrets. The zero value masks nothing.
type Set struct {
	// secrets has the longest first, since one may hold another. Each mask is there too and
	// stands for itself, so that masking twice spares the name in [env:DB_PASSWORD] from the value PASSWORD.
	secrets []Secret
	// cores has a part of each that JSON spells in only one way.
	cores [][]byte
	// values pairs each variable's mask with its value, as JSON spells that.
	values []string
}

// With returns a set that also masks these. Of two with the same text, the first counts.
func (s Set) With(secrets ...Secret) Set {
	s.secrets, s.cores = slices.Clone(s.secrets), slices.Clone(s.cores)
	has := func(text string) bool {
		return slices.ContainsFunc(s.secrets, func(other Secret) bool { return other.text == text })
	}
	for _, secret := range secrets {
		if secret.text == "" || has(secret.text) {
			continue
		}
		core := slices.MaxFunc(append(plainRun.FindAllString(secret.text, -1), ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		if s.secrets, s.cores = append(s.secrets, secret), append(s.cores, []byte(core)); !has(secret.mask) {
			s.secrets = append(s.secrets, Secret{secret.mask, secret.mask})
		}
	}
	slices.SortStableFunc(s.secrets, func(a, b Secret) int { return cmp.Compare(len(b.text), len(a.text)) })
	return s
}

// WithVariable returns a set that also masks a variable's value, unless that is
// as short as "1" or "debug", which would garble all other text.
func (s Set) WithVariable(name, value string) Set {
	value = strings.TrimSpace(value) // as a brain does with a token that ends in a line break
	if len(value) < minNamedLength || len(value) < MinLength && !secretName.MatchString(name) || value == "true" || value == "false" {
		return s
	}
	// A call's arguments, or a line of the log, may be JSON inside of text.
	spellings := []string{value}
	for escapes := range maxEscapes + 1 {
		mask := VariableMask + name + strings.Repeat(escapedMark, escapes) + "]"
		s.values = append(slices.Clone(s.values), mask, string(escape(nil, spellings[0])))
		var deeper []string
		for _, text := range spellings {
			s, deeper = s.With(Secret{text, mask}), append(deeper, escapings(text)...)
		}
		spellings = slices.Compact(deeper)
	}
	return s
}

// escapings are text as JavaScript, Python and Go put it into a JSON string.
func escapings(text string) []string {
	plain := string(escape(nil, text))
	var python, golang []byte
	for _, c := range plain {
		python = appendRune(python, c, c > '~')
		golang = appendRune(golang, c, strings.ContainsRune("<>&\u2028\u2029", c))
	}
	return []string{plain, string(python), string(golang)}
}

func appendRune(text []byte, c rune, escaped bool) []byte {
	if !escaped {
		return append(text, string(c)...)
	}
	for _, unit := range utf16.AppendRune(nil, c) {
		text = fmt.Appendf(text, `\u%04x`, unit)
	}
	return text
}

func escape(buffer []byte, text string) []byte {
	quoted, _ := jsontext.AppendQuote(buffer[:0], text) // it only tells of a U+FFFD that it wrote
	return quoted[1 : len(quoted)-1]
}

// String masks the secrets in text.
func (s Set) String(text string) string {
	masked, _ := s.scan(text, false)
	return masked
}

func (s Set) settle(text string) (safe, held string) { return s.scan(text, true) }

// scan masks in one pass. If more is to follow, it stops where a secret may have begun.
func (s Set) scan(text string, more bool) (safe, held string) {
	var masked strings.Builder
	// next has where each secret is found from done on, and stop where the held text starts.
	next, done, stop := slices.Repeat([]int{-1}, len(s.secrets)), 0, -1
	for {
		if stop < done {
			if stop = len(text); more {
				stop -= s.partial(text[done:])
			}
		}
		at, first := stop, Secret{}
		for i, secret := range s.secrets {
			if next[i] < done {
				before, _, _ := strings.Cut(text[done:], secret.text)
				next[i] = done + len(before)
			}
			if next[i] < at {
				at, first = next[i], secret
			}
		}
		if at == stop && done == 0 {
			return text[:stop], text[stop:]
		}
		if masked.WriteString(text[done:at]); at == stop {
			return masked.String(), text[stop:]
		}
		masked.WriteString(first.mask)
		done = at + len(first.text)
	}
}

func (s Set) partial(text string) (longest int) {
	for _, secret := range s.secrets {
		longest = max(longest, secret.Partial(text))
	}
	return longest
}

// WholeEnd drops the start of a secret from the end of a text that was cut there, since nothing would mask it.
func (s Set) WholeEnd(text []byte) []byte {
	_, held := s.settle(string(text))
	return text[:len(text)-len(held)]
}

// WholeStart is WholeEnd for a text whose start was cut off.
func (s Set) WholeStart(text []byte) []byte {
	rest, firstWhole := 0, len(text)
	for _, secret := range s.secrets {
		for n := rest + 1; n < len(secret.text) && n <= len(text); n++ {
			if secret.text[len(secret.text)-n:] == string(text[:n]) {
				rest = n
			}
		}
		if at := bytes.Index(text, []byte(secret.text)); at >= 0 {
			firstWhole = min(firstWhole, at)
		}
	}
	return text[min(rest, firstWhole):]
}

// Pieces masks the secrets however the pieces divide them.
func (s Set) Pieces(pieces iter.Seq[string]) iter.Seq[string] {
	if len(s.secrets) == 0 {
		return pieces
	}
	return maskPieces(s, pieces)
}

// Writer is Secret.Writer for all of them.
func (s Set) Writer(w io.Writer) io.WriteCloser {
	if len(s.secrets) == 0 {
		return &writer{w: w}
	}
	return &writer{masker: s, w: w}
}

func (s Set) mayBeIn(data []byte) bool {
	return slices.ContainsFunc(s.cores, func(core []byte) bool { return bytes.Contains(data, core) })
}

// JSON masks the secrets in a valid document, which stays valid. A string without any keeps its bytes.
func (s Set) JSON(document []byte) []byte {
	if !s.mayBeIn(document) {
		return document
	}
	var masked []byte
	s.EmitJSON(document, func(piece []byte) { masked = append(masked, piece...) })
	return masked
}

// EmitJSON is JSON for a document that is too large to copy. A piece is valid only during the call.
func (s Set) EmitJSON(document []byte, emit func(piece []byte)) {
	if !s.mayBeIn(document) {
		emit(document)
		return
	}
	for len(document) > 0 {
		var between, text []byte
		between, text, document = cutString(document)
		emit(s.maskNumbers(between))
		if len(text) == 0 || !s.mayBeIn(text) || !s.isIn(text[1:len(text)-1]) {
			emit(text)
			continue
		}
		emit(text[:1])
		for piece := range s.Pieces(contract.Text(text[1 : len(text)-1]).Pieces()) {
			emit(escape(nil, piece))
		}
		emit(text[:1])
	}
}

func (s Set) isIn(text contract.Text) bool {
	var safe, held string
	for piece := range text.Pieces() {
		piece = held + piece
		if safe, held = s.settle(piece); safe != piece[:len(piece)-len(held)] {
			return true
		}
	}
	return s.String(held) != held
}

// cutString splits JSON around its first string, which keeps its quotes.
func cutString(data []byte) (before, text, after []byte) {
	start := bytes.IndexByte(data, '"')
	if start < 0 {
		return data, nil, nil
	}
	end := start + 1
	for ; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end++
		}
	}
	return data[:start], data[start : end+1], data[end+1:]
}

func (s Set) maskNumbers(data []byte) []byte {
	if !s.mayBeIn(data) {
		return data
	}
	return number.ReplaceAllFunc(data, func(digits []byte) []byte {
		if masked := s.String(string(digits)); masked != string(digits) {
			return []byte(`"` + masked + numberMark + `"`)
		}
		return digits
	})
}
