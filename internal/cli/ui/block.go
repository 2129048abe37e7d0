package ui

import (
	"iter"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/oc-runtime/oc/internal/phrase"
)

const blockIndent = "  "

// unsettled is an end of text whose look depends on what follows: line ends, or the start of a colour code.
var unsettled = regexp.MustCompile(`[\r\n]*(\x1b(\[[0-9;]*)?)?$`)

// PrintBlock writes foreign text behind a mark, wrapped to the terminal with a
// hanging indent. It holds only a piece or two of the text at a time.
func (u *UI) PrintBlock(mark string, style Style, pieces iter.Seq[string]) {
	b := block{ui: u, style: style, width: u.Width() - len(blockIndent), lead: mark + " "}
	b.print(pieces)
}

type block struct {
	ui    *UI
	style Style
	width int
	// lead comes before the next write, and openLine is what is wrapped but not yet written.
	lead, openLine string
}

func (b *block) print(pieces iter.Seq[string]) {
	const maxHeld = 256
	var held string
	for piece := range pieces {
		if held != "" {
			end := max(0, len(held)-maxHeld)
			end += unsettled.FindStringIndex(held[end:])[0]
			b.writePart(phrase.Safe(held[:end]))
			held = held[end:]
		}
		held += piece
	}
	b.write(b.wrap(strings.TrimRight(phrase.Safe(held), "\n")), "\n")
}

func (b *block) wraps() bool { return b.width > 10 }

func (b *block) wrap(text string) string {
	if !b.wraps() {
		return text
	}
	return ansi.Wrap(b.openLine+strings.ReplaceAll(text, "\t", "    "), b.width, "")
}

// writePart gives a terminal whole lines, since the live area would erase an open one.
func (b *block) writePart(text string) {
	const maxOpen = 4 << 10 // a line of characters that have no width never ends
	text = b.wrap(text)
	if end := strings.LastIndexByte(text, '\n'); !b.wraps() || len(text)-end > maxOpen {
		b.write(text, "")
		b.lead, b.openLine = "", ""
	} else if b.openLine = text[end+1:]; end >= 0 {
		b.write(text[:end], "\n")
		b.lead = blockIndent
	}
}

func (b *block) write(text, end string) {
	b.ui.write(b.ui.Out, b.lead+strings.ReplaceAll(b.style(text), "\n", "\n"+blockIndent)+end)
}
