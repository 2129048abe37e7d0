package redact

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
)

// VariableMask starts what stands for a variable's value. The name and "]" follow.
const VariableMask = "[env:"

// minNamedLength is the shortest value that is masked, if its name says that it is a secret.
const minNamedLength = 4

var (
	secretName = regexp.MustCompile(`(?i)key|token|secret|pass|auth|credential`)
	// plainRun is text that no JSON encoder escapes.
	plainRun = regexp.MustCompile(`[\w-]+`)
	number   = regexp.MustCompile(`-?\d[\d.eE+-]*`)
)

// Set masks several secrets. The zero value masks nothing.
type Set struct {
	// secrets has the longest first, since one may hold another.
	secrets []Secret
	// cores has a part of each that JSON spells in only one way.
	cores [][]byte
	// values pairs each variable's mask with its value, as JSON spells that.
	values []string
}

// With returns a set that also masks these.
func (s Set) With(secrets ...Secret) Set {
	for _, secret := range secrets {
		if secret.text == "" || slices.Contains(s.secrets, secret) {
			continue
		}
		core := slices.MaxFunc(append(plainRun.FindAllString(secret.text, -1), ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		s.secrets, s.cores = append(slices.Clone(s.secrets), secret), append(slices.Clone(s.cores), []byte(core))
		slices.SortStableFunc(s.secrets, func(a, b Secret) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	return s
}

// WithVariable returns a set that also masks a variable's value, unless that is
// as short as "1" or "debug", which would garble all other text.
func (s Set) WithVariable(name, value string) Set {
	if len(value) < minNamedLength || len(value) < MinLength && !secretName.MatchString(name) {
		return s
	}
	mask, escaped := VariableMask+name+"]", string(escape(nil, value))
	s.values = append(slices.Clone(s.values), mask, escaped)
	// A call's arguments, or a line of the log, may be JSON inside of text.
	return s.With(Secret{value, mask}, Secret{escaped, mask})
}

func escape(buffer []byte, text string) []byte {
	quoted, _ := jsontext.AppendQuote(buffer[:0], text) // it only tells of a U+FFFD that it wrote
	return quoted[1 : len(quoted)-1]
}

// String masks the secrets in text.
func (s Set) String(text string) string {
	for _, secret := range s.secrets {
		text = secret.String(text)
	}
	return text
}

// Pieces masks the secrets however the pieces divide them.
func (s Set) Pieces(pieces iter.Seq[string]) iter.Seq[string] {
	for _, secret := range s.secrets {
		pieces = secret.Pieces(pieces)
	}
	return pieces
}

// Writer is Secret.Writer for all of them.
func (s Set) Writer(w io.Writer) io.WriteCloser {
	filters := chain{Secret{}.Writer(w)}
	for _, secret := range slices.Backward(s.secrets) {
		filters = slices.Insert(filters, 0, secret.Writer(filters[0]))
	}
	return filters
}

// chain is filters, each of which writes to the next.
type chain []io.WriteCloser

func (c chain) Write(p []byte) (int, error) { return c[0].Write(p) }

func (c chain) Close() (err error) {
	for _, filter := range c {
		err = errors.Join(err, filter.Close())
	}
	return err
}

func (s Set) mayBeIn(data []byte) bool {
	return slices.ContainsFunc(s.cores, func(core []byte) bool { return bytes.Contains(data, core) })
}

// JSON masks the secrets in a valid document, which stays valid.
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
		if len(text) == 0 || !s.mayBeIn(text) {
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
			return []byte(`"` + masked + `"`)
		}
		return digits
	})
}

// Unmask puts the variables' values back into a document that JSON has masked. A key stays masked.
func (s Set) Unmask(document []byte) []byte {
	if len(s.values) == 0 || !bytes.Contains(document, []byte(VariableMask)) {
		return document
	}
	return []byte(strings.NewReplacer(s.values...).Replace(string(document)))
}
