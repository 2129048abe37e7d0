// Package markdown keeps a user's text from being read as markup.
package markdown

import "strings"

// CodeBlock fences text with more backquotes in a row than it holds.
func CodeBlock(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence
}
