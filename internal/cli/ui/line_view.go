package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"github.com/oc-runtime/oc/internal/phrase"
)

// lineView gives the text that draws or erases a line that is being typed.
// Terminals disagree on the width of many emoji, so it never moves the cursor
// by columns: it breaks the rows itself, and prints its way to the cursor.
type lineView struct {
	dumb          bool
	width, height int
	// drawn is what the screen shows up to the cursor, or on a dumb terminal, all of it.
	drawn string
}

func (v *lineView) erase() string {
	drawn := v.drawn
	v.drawn = ""
	switch {
	case drawn == "":
		return ""
	case v.dumb:
		return "\r" + strings.Repeat(" ", min(ansi.StringWidth(drawn), v.width-1)) + "\r"
	}
	return eraseRows(drawn, v.width)
}

// draw shows the rows around the cursor, since what scrolls away cannot be erased.
func (v *lineView) draw(mark string, line *editLine) string {
	// The last column is left for the cursor.
	rows := lineRows{width: v.width - 1, last: mark, used: ansi.StringWidth(mark)}
	rows.add(string(line.before))
	next := line.nextCharacter()
	row, left := len(rows.full), rows.last
	if rows.add(line.after[:next]); len(rows.full) > row {
		row, left = row+1, ""
	}
	reached := rows.last
	rows.add(line.after[next:])
	all := append(rows.full, rows.last) //nolint:gocritic // rows is not used again
	if v.dumb {
		v.drawn = all[row]
		return all[row] + "\r" + left
	}
	first := max(0, row-v.height+1)
	end := min(len(all), first+v.height)
	v.drawn = strings.Join(append(all[first:row:row], reached), "\n")
	return unwrapped(strings.Join(all[first:end], "\r\n") + strings.Repeat(ansi.CUU1, end-1-row) + "\r" + left)
}

// lineRows breaks text between characters.
type lineRows struct {
	width, used int
	full        []string
	last        string
}

func (r *lineRows) add(text string) {
	for state := -1; text != ""; {
		var character string
		character, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		character = visible(character)
		columns := widest(character)
		if r.used+columns > r.width {
			r.full, r.last, r.used = append(r.full, r.last), "", 0
		}
		r.last, r.used = r.last+character, r.used+columns
	}
}

// widest allows for a terminal that draws the parts of a joined emoji one by one.
func widest(character string) int {
	parts := 0
	for _, r := range character {
		parts += uniseg.StringWidth(string(r))
	}
	return max(parts, uniseg.StringWidth(character))
}

// visible is how typed or pasted text is shown.
func visible(text string) string { return phrase.Safe(strings.ReplaceAll(text, "\t", "    ")) }
