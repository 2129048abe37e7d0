package ui

import (
	"cmp"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// paint writes what only decorates a terminal.
func paint(terminal io.Writer, text string) {
	_, _ = io.WriteString(terminal, text) // it is no result, and nobody is watching a terminal that has gone
}

// screenSize guesses for a terminal that does not say.
func screenSize(terminal io.Writer) (width, height int) {
	width, height = size(terminal)
	return cmp.Or(width, 80), cmp.Or(height, 24)
}

// unwrapped keeps each line to one row, even where the terminal draws it wider than Unicode says.
func unwrapped(text string) string { return ansi.ResetAutoWrapMode + text + ansi.SetAutoWrapMode }

// eraseRows takes back text that ends at the cursor, and all below it. If the
// window has become narrower since, the terminal has wrapped that text.
func eraseRows(text string, width int) string {
	up := strings.Count(ansi.Hardwrap(text, width, true), "\n")
	// Erasing from the screen's very corner would make tmux copy it to the scrollback.
	return "\r" + strings.Repeat(ansi.CUU1, up) + ansi.EraseLineRight + " " + ansi.EraseScreenBelow + "\r"
}
