package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/compare/content"
	"github.com/oc-runtime/oc/internal/markdown"
)

// A report for people shows this much of a difference. Its JSON has all.
const shownLines, shownCharacters = 20, 400

// Section is a part of a report for people. Each line starts with "-" for A, "+" for B, or a space.
type Section struct {
	// Title is oc's own text, and Where may hold a user's.
	Title, Where string
	Lines        []string
}

// Sections sets out the behaviour and then the content. A difference that several turns have is shown once.
func (r *Report) Sections() []Section {
	var sections []Section
	for _, aspect := range []Aspect{SystemPrompt, Tools, Model, Settings, History, Calls, Outcome} {
		for rest := r.about(aspect); len(rest) > 0; {
			first, count := rest[0], len(rest)
			rest = slices.DeleteFunc(rest, func(d Difference) bool { return d.A == first.A && d.B == first.B })
			where := first.where()
			if others := count - len(rest) - 1; others > 0 {
				where += fmt.Sprintf(" and %d more", others)
			}
			sections = append(sections, Section{strings.ReplaceAll(string(aspect), "_", " "), where, append(marked("- ", first.A), marked("+ ", first.B)...)})
		}
	}
	var tokens []string
	for _, d := range r.about(Tokens) {
		tokens = append(tokens, fmt.Sprintf("%s: %s → %s", d.where(), d.A, d.B))
	}
	sections = append(sections, Section{Title: string(Tokens), Lines: marked("  ", strings.Join(tokens, "\n"))})
	if r.Content != nil {
		sections = append(sections, contentSections(r.Content)...)
	}
	return slices.DeleteFunc(sections, func(s Section) bool { return len(s.Lines) == 0 })
}

func (r *Report) about(aspect Aspect) []Difference {
	return slices.DeleteFunc(slices.Clone(r.Behaviour), func(d Difference) bool { return d.What != aspect })
}

func (d Difference) where() string { return fmt.Sprintf("%s, turn %d", d.Scenario, d.Turn) }

func marked(mark, text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, mark+strings.TrimSuffix(line, "\n"))
	}
	return shortened(lines, 0)
}

// shortened also counts the lines that the caller does not have.
func shortened(lines []string, leftOut int) []string {
	if leftOut += max(0, len(lines)-shownLines); leftOut > 0 {
		lines = append(lines[:min(len(lines), shownLines)], fmt.Sprintf("  … and %d more", leftOut))
	}
	for i, line := range lines {
		if lines[i] = strings.ReplaceAll(fmt.Sprintf("%.*s", shownCharacters, line), "\n", `\n`); len(lines[i]) < len(line) {
			lines[i] += "…"
		}
	}
	return lines
}

func contentSections(c *content.Changes) []Section {
	var base, size, settings, packages, files []string
	if c.Base != nil {
		base = []string{"- " + c.Base.A, "+ " + c.Base.B}
	}
	if grown := c.Size.B - c.Size.A; grown != 0 {
		sign := map[bool]string{true: "+", false: "-"}[grown > 0]
		size = []string{fmt.Sprintf("  %s → %s (%s%s)", humanize.Bytes(uint64(c.Size.A)), humanize.Bytes(uint64(c.Size.B)), sign, humanize.Bytes(uint64(max(grown, -grown))))}
	}
	for _, s := range c.Settings {
		if s.A != nil {
			settings = append(settings, "- "+s.Key+": "+spell(s.A))
		}
		if s.B != nil {
			settings = append(settings, "+ "+s.Key+": "+spell(s.B))
		}
	}
	for _, p := range c.Packages {
		line := markOf(p.Change) + p.Name + " " + cmp.Or(p.A, p.B)
		if p.Change == content.Changed {
			line += " → " + p.B
		} else if p.Change != content.Added && p.Change != content.Removed {
			line += ", " + string(p.Change)
		}
		packages = append(packages, line+" ("+p.Kind+")")
	}
	for _, f := range c.Files {
		files = append(files, strings.TrimSuffix(markOf(f.Change)+f.Path+" ("+strings.Join(f.Differs, ", ")+")", " ()"))
	}
	if files = shortened(files, c.LeftOut.Files); c.Inexact {
		files = append(files, "  (an image has layers that oc did not build, so a changed file may show as added)")
	}
	return []Section{
		{Title: "packages", Lines: shortened(packages, c.LeftOut.Packages)}, {Title: "files", Lines: files},
		{Title: "image settings", Lines: shortened(settings, c.LeftOut.Settings)}, {Title: "base", Lines: shortened(base, 0)}, {Title: "size", Lines: size},
	}
}

func markOf(change content.Change) string {
	return cmp.Or(map[content.Change]string{content.Added: "+ ", content.Removed: "- "}[change], "  ")
}

func spell(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

// Summary is the verdict, in oc's own words alone.
func (r *Report) Summary() string {
	var parts []string
	if played := english.Plural(len(r.Scenarios), "scenario", ""); r.SameBehaviour == nil {
		parts = append(parts, "behaviour was not compared")
	} else if *r.SameBehaviour {
		parts = append(parts, "the same behaviour in "+played)
	} else {
		var differing []string
		for _, d := range r.Behaviour {
			differing = append(differing, d.Scenario)
		}
		parts = append(parts, fmt.Sprintf("behaviour differs in %d of %s", len(slices.Compact(differing)), played))
	}
	if len(r.FailOnBoth) > 0 {
		parts = append(parts, "both builds fail "+english.Plural(len(r.FailOnBoth), "scenario", ""))
	}
	if r.Content != nil && r.Content.Empty() {
		parts = append(parts, "the same content")
	} else if r.Content != nil {
		parts = append(parts, "the content differs")
	}
	return strings.Join(parts, "; ")
}

// Markdown fits a comment on a pull request. Whatever is not oc's own text stands in code blocks.
func (r *Report) Markdown() string {
	const maxBytes = 60_000 // GitHub takes 65,536 characters
	text := "### `oc runtime diff`: " + r.Summary() + "\n\n" + markdown.CodeBlock("diff", strings.Join(shortened([]string{"- " + r.A, "+ " + r.B}, 0), "\n")) + "\n\n"
	sections := r.Sections()
	for i, section := range sections {
		if section.Where != "" {
			section.Lines = append(shortened([]string{"@@ " + section.Where + " @@"}, 0), section.Lines...)
		}
		block := markdown.CodeBlock("diff", strings.Join(section.Lines, "\n")) + "\n\n"
		if i == 0 || sections[i-1].Title != section.Title {
			block = "**" + strings.ToUpper(section.Title[:1]) + section.Title[1:] + "**\n\n" + block
		}
		if len(text)+len(block) > maxBytes {
			return text + fmt.Sprintf("And %d more, which `--json` has.\n\n", len(sections)-i)
		}
		text += block
	}
	return text
}
