package yamlfile

import (
	"iter"
	"strings"
)

// landmark is something that outline finds outside all quotes, blocks of text and comments.
type landmark int

const (
	// entry is a key, a list's item or a document's start.
	entry landmark = iota
	comment
	// blockLine is the start of a line whose indentation counts.
	blockLine
)

// outline skims YAML for its landmarks and their offsets, in constant memory.
// yaml.v3 shows nothing of a document until it has built all of it, at a
// hundred times the size of a dense list, and nothing at all of a faulty one.
func outline(text string) iter.Seq2[landmark, int] {
	return func(yield func(landmark, int) bool) {
		s := skimmer{text: text, node: -1}
		for s.at < len(text) {
			at := s.at
			if at == s.line && s.brackets == 0 && text[at] != '\n' && !yield(blockLine, at) {
				return
			}
			if s.step() && !yield(entry, at) || text[at] == '#' && !yield(comment, at) {
				return
			}
		}
	}
}

type skimmer struct {
	text string
	// at, line and node are offsets: of the next byte, of its line, and of
	// what may turn out to be a key on that line, or else -1.
	at, line, node int
	brackets       int
	// parent is the column of the last key or dash. A text goes on in the lines that are indented more.
	parent int
}

// step passes one token, and reports whether it marks an entry.
func (s *skimmer) step() bool {
	c := s.text[s.at]
	if s.node < 0 && c != ' ' && c != '\t' {
		s.node = s.at
	}
	s.at++
	switch {
	case c == '\n':
		s.line, s.node = s.at, -1
	case c == ' ', c == '\t':
	case c == '#':
		s.skipTo("\n")
	case c == '[', c == '{':
		s.brackets++
		return true
	case c == ']', c == '}':
		s.brackets = max(0, s.brackets-1)
	case c == ',':
		return true
	case s.brackets > 0 && (c == ':' || c == '?'):
	case (c == '-' || c == ':' || c == '?') && s.blank(s.at):
		s.parent, s.node = s.node-s.line, -1
		return true
	case s.at == s.line+1 && strings.HasPrefix(s.text[s.line:], "---") && s.blank(s.line+3):
		s.at, s.node, s.parent = s.line+3, -1, 0
		return true
	case c == '&', c == '*', c == '!':
		s.skipTo(" \t\n,[]{}:")
	case c == '"', c == '\'':
		s.skipQuoted(c)
	case c == '|', c == '>':
		s.skipTo("\n")
		s.skipIndented()
	default:
		s.skipPlain()
	}
	return false
}

func (s *skimmer) blank(at int) bool {
	return at >= len(s.text) || s.text[at] == ' ' || s.text[at] == '\t' || s.text[at] == '\n'
}

func (s *skimmer) skipTo(stops string) {
	if n := strings.IndexAny(s.text[s.at:], stops); n >= 0 {
		s.at += n
	} else {
		s.at = len(s.text)
	}
}

// skipQuoted takes a doubled single quote for the end of one text and the start of another.
func (s *skimmer) skipQuoted(quote byte) {
	for ; s.at < len(s.text) && s.text[s.at] != quote; s.at++ {
		if quote == '"' && s.text[s.at] == '\\' {
			s.at++
		}
	}
	s.at++
}

func (s *skimmer) skipPlain() {
	for ; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == ':' && s.blank(s.at+1), c == '#' && s.blank(s.at-1), s.brackets > 0 && strings.IndexByte(",[]{}?", c) >= 0:
			return
		case c == '\n' && s.brackets == 0:
			s.skipIndented()
			return
		}
	}
}

// skipIndented goes from the end of a text's first line to the end of its last.
func (s *skimmer) skipIndented() {
	for s.at < len(s.text) {
		next := s.text[s.at+1:]
		content := strings.TrimLeft(next, " ")
		if len(next)-len(content) <= s.parent && !strings.HasPrefix(content, "\n") {
			return
		}
		s.at++
		s.skipTo("\n")
	}
}
