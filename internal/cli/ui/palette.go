package ui

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/oc-runtime/oc/internal/phrase"
)

// Style makes text Safe and colours it.
type Style func(text string) string

// Palette is every style that oc uses.
type Palette struct {
	Bold, Faint, Accent, Good, Warn, Bad, Model Style
}

// newPalette keeps to the terminal's own ANSI colours, which suit any
// background. Asking a terminal for its background can stall for seconds.
func newPalette(color bool) Palette {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI)
	base := renderer.NewStyle().TabWidth(lipgloss.NoTabConversion)
	style := func(look lipgloss.Style) Style {
		if !color {
			return phrase.Safe
		}
		return func(text string) string {
			// Given several lines, lipgloss would pad them to one width.
			lines := strings.Split(phrase.Safe(text), "\n")
			for i, line := range lines {
				lines[i] = look.Render(line)
			}
			return strings.Join(lines, "\n")
		}
	}
	return Palette{
		Bold:   style(base.Bold(true)),
		Faint:  style(base.Faint(true)),
		Accent: style(base.Foreground(lipgloss.Color("6"))),
		Good:   style(base.Foreground(lipgloss.Color("2"))),
		Warn:   style(base.Foreground(lipgloss.Color("3"))),
		Bad:    style(base.Foreground(lipgloss.Color("1")).Bold(true)),
		Model:  style(base.Foreground(lipgloss.Color("5"))),
	}
}
