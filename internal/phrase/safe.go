package phrase

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// colorCodes are harmless, and so common in command output that spelling them out would bury the text.
var colorCodes = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// isControl holds for C0 but tab and line feed, DEL, C1, and the marks that reorder text.
func isControl(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' || 0x7f <= r && r <= 0x9f || 0x202a <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069
}

// Safe spells out the control characters in text, so that what a brain, a
// command or a registry wrote can neither drive a terminal nor reorder a page.
func Safe(text string) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); !strings.ContainsFunc(text, isControl) {
		return text
	}
	text = colorCodes.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "")
	return spellOut(text, isControl, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// SafeJSON escapes the controls that JSON lets through, and what JavaScript takes for the end of a line.
func SafeJSON(line string) string {
	unsafe := func(r rune) bool { return isControl(r) || r == '\u2028' || r == '\u2029' }
	return spellOut(strings.ToValidUTF8(line, "\uFFFD"), unsafe, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func spellOut(text string, needed func(rune) bool, spell func(rune) string) string {
	var spelt strings.Builder
	for i := strings.IndexFunc(text, needed); i >= 0; i = strings.IndexFunc(text, needed) {
		r, size := utf8.DecodeRuneInString(text[i:])
		spelt.WriteString(text[:i])
		spelt.WriteString(spell(r))
		text = text[i+size:]
	}
	return spelt.String() + text
}
