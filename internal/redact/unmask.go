package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

var (
	variableMask = regexp.MustCompile(regexp.QuoteMeta(VariableMask) + `(\w+)(?:` + escapedMark + `)*\]`)
	markedNumber = regexp.MustCompile(`(^|[^\\])"(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)` + regexp.QuoteMeta(numberMark) + `"`)
)

// HasVariables reports whether any variable's value is masked.
func (s Set) HasVariables() bool { return len(s.values) > 0 }

// MaskedNames lists, once each, the variables whose masks a text holds.
func MaskedNames(text string) (names []string) {
	for _, match := range variableMask.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// BetweenMasks returns the parts of a text that stand for no variable.
func BetweenMasks(text string) []string { return variableMask.Split(text, -1) }

// Unmask puts the variables' values back into a document that JSON has masked. A key stays masked.
func (s Set) Unmask(document []byte) []byte {
	if len(s.values) == 0 || !bytes.Contains(document, []byte(VariableMask)) {
		return document
	}
	document = []byte(strings.NewReplacer(s.values...).Replace(string(document)))
	if bytes.Contains(document, []byte(numberMark)) {
		document = markedNumber.ReplaceAll(document, []byte("$1$2"))
	}
	return document
}

// Unmasked is Unmask for a value that JSON can hold. One with no mask in it is returned as it is.
func Unmasked[T any](s Set, value T) (unmasked T, err error) {
	if !s.HasVariables() {
		return value, nil
	}
	encoded, err := contract.Encode(value)
	if err != nil || !bytes.Contains(encoded, []byte(VariableMask)) {
		return value, err
	}
	decoder := json.NewDecoder(bytes.NewReader(s.Unmask(encoded)))
	decoder.UseNumber()
	err = decoder.Decode(&unmasked)
	return unmasked, err
}
