package ui

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// editLine is the text on each side of the cursor. It is edited by what a
// person sees as one character, such as a letter with its accents or a flag.
type editLine struct {
	before []byte
	after  string
}

func (l *editLine) String() string { return string(l.before) + l.after }

func (l *editLine) insert(text string) { l.before = append(l.before, text...) }

// press applies a key, and ignores one that it does not know.
func (l *editLine) press(key string) {
	switch key {
	case ctrl('B'), "\x1b[D", "\x1bOD":
		l.left(l.lastCharacter())
	case ctrl('F'), "\x1b[C", "\x1bOC":
		l.right(l.nextCharacter())
	case "\x1bb", "\x1b[1;3D", "\x1b[1;5D":
		l.left(l.lastWord())
	case "\x1bf", "\x1b[1;3C", "\x1b[1;5C":
		l.right(l.nextWord())
	case ctrl('A'), "\x1b[H", "\x1bOH", "\x1b[1~":
		l.left(len(l.before))
	case ctrl('E'), "\x1b[F", "\x1bOF", "\x1b[4~":
		l.right(len(l.after))
	case ctrl('H'), "\x7f":
		l.cut(l.lastCharacter())
	case ctrl('W'), "\x1b\x7f":
		l.cut(l.lastWord())
	case ctrl('U'):
		l.before = nil
	case ctrl('D'), "\x1b[3~":
		l.after = l.after[l.nextCharacter():]
	case ctrl('K'):
		l.after = ""
	case ctrl('T'):
		l.transpose()
	default:
		if !strings.ContainsFunc(key, unicode.IsControl) {
			l.insert(key)
		}
	}
}

func (l *editLine) left(n int) { l.after = l.cut(n) + l.after }

func (l *editLine) right(n int) { l.before, l.after = append(l.before, l.after[:n]...), l.after[n:] }

// cut removes the n bytes before the cursor, and returns them.
func (l *editLine) cut(n int) (text string) {
	start := len(l.before) - n
	l.before, text = l.before[:start], string(l.before[start:])
	return text
}

func (l *editLine) transpose() {
	if len(l.before) == 0 {
		return
	}
	l.right(l.nextCharacter())
	second := l.cut(l.lastCharacter())
	first := l.cut(l.lastCharacter())
	l.insert(second + first)
}

// These four give the size in bytes of what lies next to the cursor.

func (l *editLine) lastCharacter() int {
	var last []byte
	for rest, state := l.before, -1; len(rest) > 0; {
		last, rest, _, state = uniseg.FirstGraphemeCluster(rest, state)
	}
	return len(last)
}

func (l *editLine) nextCharacter() int {
	next, _, _, _ := uniseg.FirstGraphemeClusterInString(l.after, -1)
	return len(next)
}

func (l *editLine) lastWord() int {
	return len(l.before) - len(bytes.TrimRightFunc(bytes.TrimRightFunc(l.before, unicode.IsSpace), inWord))
}

func (l *editLine) nextWord() int {
	return len(l.after) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(l.after, inWord), unicode.IsSpace))
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }
