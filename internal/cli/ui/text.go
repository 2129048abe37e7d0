package ui

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// WrapWords fits text to a width, if there is one. ansi.Wordwrap would also
// break at hyphens, and so inside flags and paths.
func WrapWords(text string, width int) string {
	if width == 0 {
		return text
	}
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		words := strings.Split(paragraph, " ")
		line := words[0]
		for _, word := range words[1:] {
			if lipgloss.Width(line+" "+word) > width && lipgloss.Width(word) <= width-2 {
				lines, line = append(lines, line), " "
			}
			line += " " + word
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
