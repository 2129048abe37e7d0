package yamlfile

import (
	"cmp"
	"fmt"
	"regexp"
	"unicode"
)

// slip is what an editor, a keyboard or a paste puts in a file, and what its author does not see there.
type slip struct{ cause, fix string }

const (
	// unseen is every space but the plain one, and the characters that have no width.
	unseen = `[\x{A0}\x{AD}\x{2000}-\x{200F}\x{202A}-\x{202F}\x{205F}\x{2060}\x{3000}\x{FEFF}]`
	curly  = `[“”„‘’]`
)

var (
	fence       = regexp.MustCompile("^ *(```|~~~)")
	tabIndent   = regexp.MustCompile(`^[ -]*\t`)
	wrongDash   = regexp.MustCompile(`^ *[–—•] `)
	wideColon   = regexp.MustCompile(`^[ -]*\w+：`)
	tightColon  = regexp.MustCompile(`^ *[a-z_]+:[\w"'\[{][^:]*$`)
	unseenAtKey = regexp.MustCompile(`^[ -]*(?:\w+:?)?(` + unseen + `)`)
	unseenAny   = regexp.MustCompile(`(` + unseen + `)`)
	curlyQuote  = regexp.MustCompile(`(^|[:,\[{-]) *` + curly)
	pastedItem  = regexp.MustCompile(`^(` + unseen + `|` + curly + `)`)
)

// layoutSlip finds one that is wrong on any line that is not part of a text.
func layoutSlip(line string) (slip, bool) {
	switch {
	case fence.MatchString(line):
		return slip{"a Markdown code fence", "delete the fences, and all that is outside them"}, true
	case tabIndent.MatchString(line):
		return slip{"a tab for indentation", "indent with spaces"}, true
	case wrongDash.MatchString(line):
		return slip{"a dash or a bullet in place of a hyphen", "start each item with \"- \""}, true
	case wideColon.MatchString(line):
		return slip{"a full-width colon", "write \": \" after a key"}, true
	case tightColon.MatchString(line):
		return slip{"no space after the colon", "write \": \" after a key"}, true
	}
	return unseenSlip(unseenAtKey, line)
}

// anySlip is for a line that is known to be wrong. It also finds what elsewhere may be meant.
func anySlip(line string) (slip, bool) {
	if found, ok := layoutSlip(line); ok {
		return found, true
	}
	return valueSlip(line)
}

func valueSlip(text string) (slip, bool) {
	if curlyQuote.MatchString(text) {
		return slip{"curly quotes, which YAML reads as part of the text", "type straight quotes (\") in their place"}, true
	}
	return unseenSlip(unseenAny, text)
}

func unseenSlip(pattern *regexp.Regexp, text string) (slip, bool) {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return slip{}, false
	}
	c := []rune(match[1])[0]
	name := map[rune]string{'\u00A0': "a no-break space", '\u200B': "a zero-width space", '\uFEFF': "a byte-order mark"}[c]
	if unicode.IsSpace(c) {
		return slip{fmt.Sprintf("%s (%U)", cmp.Or(name, "a special space"), c), "type a plain space in its place"}, true
	}
	return slip{fmt.Sprintf("%s (%U)", cmp.Or(name, "an invisible character"), c), "delete that character"}, true
}
