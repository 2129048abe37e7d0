package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/scenario"
)

// Symbol is the cell in one character.
func (c Cell) Symbol() string {
	return cmp.Or(map[Cell]string{Passed: "✓", Left: "·", Unreached: "-"}[c], string(c))
}

// Grid draws the points across and the faults down, for the built-in turn and any other that did not pass at
// all of them. paint may colour a cell's symbol, and safe is for a turn's name.
// Lines are broken at the width, unless that is 0.
func (r *Result) Grid(width int, paint func(Cell) string, safe func(string) string) (lines []string) {
	var passed []string
	for i, turn := range r.Turns {
		switch turn.Name = safe(turn.Name); {
		case len(turn.Points) == 0:
			lines = append(lines, turn.Name+": not explored")
		case r.Clean(turn) && i > 0:
			passed = append(passed, turn.Name)
		default:
			lines = append(append(lines, turn.Name+":"), r.draw(turn, width, paint)...)
		}
	}
	if len(passed) > 0 {
		const named = 4
		if len(passed) > named {
			passed = append(passed[:named-1], fmt.Sprint(len(passed)-named+1, " more turns"))
		}
		lines = append(lines, paint(Passed)+" at every point of "+english.WordSeries(passed, "and"))
	}
	if len(r.Pairs) > 0 {
		line := fmt.Sprintf("a second fault in the recovery (seed %d): ", r.Seed)
		for _, pair := range r.Pairs {
			line += paint(pair.Cell)
		}
		lines = append(lines, line)
	}
	return lines
}

// Clean reports whether every cell of a turn passed.
func (r *Result) Clean(turn Turn) bool {
	return !slices.ContainsFunc(turn.Points, func(row Row) bool {
		return slices.ContainsFunc(r.Kinds, func(kind scenario.FaultKind) bool { return row.Cells[kind] != Passed })
	})
}

// Column is the points of one request or call.
type Column struct {
	Title  string
	Points []Row
}

// Columns groups the turn's points.
func (t Turn) Columns() (columns []Column) {
	for _, row := range t.Points {
		parts := strings.Split(string(row.At), ":")
		if title := strings.Join(parts[:min(len(parts), 2)], ":"); len(columns) == 0 || columns[len(columns)-1].Title != title {
			columns = append(columns, Column{Title: title})
		}
		last := &columns[len(columns)-1]
		last.Points = append(last.Points, row)
	}
	return columns
}

// Legend explains the grid.
func (r *Result) Legend() string {
	return fmt.Sprintf("%s in %s. The marks under a model call are asked, streaming and answered; under a tool call, running, finished and answered.\n"+
		"A letter is a failure below, %s was not tried, and %s was not reached.",
		english.Plural(r.Points, "point", ""), english.Plural(r.Runs, "run", ""), Left.Symbol(), Unreached.Symbol())
}

func (r *Result) draw(turn Turn, width int, paint func(Cell) string) (lines []string) {
	const labelWidth = len("  lose-box")
	var block []string
	for _, column := range turn.Columns() {
		title := column.Title
		if block == nil || width > 0 && len(block[0])+len(" "+title) > width {
			lines, block = append(lines, block...), []string{strings.Repeat(" ", labelWidth)}
			for _, kind := range r.Kinds {
				block = append(block, fmt.Sprintf("%-*s", labelWidth, "  "+kind))
			}
		}
		block[0] += " " + title
		for i, kind := range r.Kinds {
			block[i+1] += " "
			for _, row := range column.Points {
				block[i+1] += paint(row.Cells[kind])
			}
			block[i+1] += strings.Repeat(" ", len(title)-len(column.Points))
		}
	}
	lines = append(lines, block...)
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}
