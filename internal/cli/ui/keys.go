package ui

import (
	"bufio"
	"regexp"
	"unicode"
)

// unfinishedKey matches the start of an escape sequence.
var unfinishedKey = regexp.MustCompile(`^\x1b(O|\[\[?[0-?]*)?$`)

// readKey returns one character, or the escape sequence of one key.
func readKey(in *bufio.Reader) (key string, err error) {
	for key == "" || unfinishedKey.MatchString(key) {
		r, _, err := in.ReadRune()
		if err != nil {
			return "", err
		}
		if r < ' ' || r > unicode.MaxASCII {
			key = "" // a stray Esc must not swallow Enter or Ctrl-C
		}
		key += string(r)
	}
	return key, nil
}

// ctrl is what the letter sends when it is typed with Ctrl.
func ctrl(letter rune) string { return string(letter & 0x1f) }
