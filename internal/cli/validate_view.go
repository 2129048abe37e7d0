package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/validate"
)

// checkProgress is the live view of a run: a line for each group of checks.
type checkProgress struct {
	style   ui.Palette
	checks  []validate.Check
	results sync.Map
	// deep is nil unless such a check is selected.
	deep *deepProgress
}

func (p *checkProgress) decided(result validate.Result) { p.results.Store(result.ID, result) }

func (p *checkProgress) render(spinner string) []string {
	var rows groupRows
	for _, check := range p.checks {
		if result, ok := p.results.Load(check.ID); ok {
			rows.add(check.ID, markOf(p.style, result.(validate.Result)))
		} else {
			rows.add(check.ID, spinner)
		}
	}
	if p.deep != nil {
		return append(rows.lines(p.style, 0), p.style.Faint(p.deep.String()))
	}
	return rows.lines(p.style, 0)
}

// groupRows sets out checks by group, each with a mark before its short name.
type groupRows struct {
	groups []string
	cells  [][]string
}

func (r *groupRows) add(id, mark string) {
	group := validate.Group(id)
	if !slices.Contains(r.groups, group) {
		r.groups, r.cells = append(r.groups, group), append(r.cells, nil)
	}
	row := slices.Index(r.groups, group)
	r.cells[row] = append(r.cells[row], mark+" "+phrase.Safe(strings.TrimPrefix(id, group+".")))
}

// lines breaks a row that is wider than width, unless that is 0.
func (r *groupRows) lines(style ui.Palette, width int) []string {
	const labelWidth = 8
	var lines []string
	for row, group := range r.groups {
		line := style.Bold(fmt.Sprintf("%-*s", labelWidth, group))
		for i, cell := range r.cells[row] {
			if i > 0 && width > 0 && ansi.StringWidth(line+"  "+cell) > width {
				lines, line = append(lines, line), strings.Repeat(" ", labelWidth)
			}
			line += "  " + cell
		}
		lines = append(lines, line)
	}
	return lines
}

func markOf(style ui.Palette, result validate.Result) string {
	switch {
	case result.Status == validate.Pass:
		return style.Good("✓")
	case result.Status == validate.Skip:
		return style.Faint("-")
	case result.Status == validate.Warn || result.Accepted:
		return style.Warn("!")
	}
	return style.Bad("✗")
}

// showReport prints every verdict, why checks were skipped, each failure in full, and the summary.
func showReport(report *validate.Report, style ui.Palette, width int, printLine func(string)) {
	var rows groupRows
	var reasons []string
	skipped := map[string][]string{}
	for _, result := range report.Checks {
		rows.add(result.ID, markOf(style, result))
		if result.Status == validate.Skip {
			if skipped[result.Message] == nil {
				reasons = append(reasons, result.Message)
			}
			skipped[result.Message] = append(skipped[result.Message], result.ID)
		}
	}
	printLine(strings.Join(rows.lines(style, width), "\n") + "\n")
	for _, reason := range reasons {
		const named = 3
		who := strings.Join(skipped[reason], ", ")
		if len(skipped[reason]) > named {
			who = fmt.Sprintf("%d checks", len(skipped[reason]))
		}
		printLine(ui.WrapWords(style.Faint(fmt.Sprintf("- skipped %s: %s", who, reason)), width))
	}
	if len(reasons) > 0 {
		printLine("")
	}
	showBreaches(report, style, width, printLine)
}

// showBreaches prints the grid of a search, each failure and warning, and the summary.
func showBreaches(report *validate.Report, style ui.Palette, width int, printLine func(string)) {
	showGrid(report.Deep, style, width, printLine)
	for _, result := range report.Checks {
		if !result.Breached() {
			continue
		}
		note := string(result.Level)
		if result.Accepted {
			note += ", accepted in runtime.yaml"
		}
		printLine(markOf(style, result) + " " + style.Bold(result.ID) + " " + style.Faint("("+note+")"))
		showFields(result.Fields(), style, width, printLine)
		printLine("")
	}
	verdict := style.Good
	if !report.OK {
		verdict = style.Bad
	}
	details := fmt.Sprintf(" · %s (%s) · %s", report.Name, report.Subject, phrase.Milliseconds(report.DurationMS))
	printLine(ui.WrapWords(verdict(report.Summary())+style.Faint(details), width))
}

// showFields puts a bar before each further line of a text, so that no line of
// the output starts with a brain's own words, which a CI runner might obey.
func showFields(fields []validate.Field, style ui.Palette, width int, printLine func(string)) {
	const indent = len("  expected  ")
	for _, field := range fields {
		text := phrase.Safe(field.Text)
		if width > 2*indent && !field.IsCommand() {
			text = ansi.Wrap(text, width-indent, "")
		}
		printLine(style.Faint(fmt.Sprintf("  %-8s  ", field.Label)) + strings.ReplaceAll(text, "\n", "\n"+style.Faint("         │  ")))
	}
}
