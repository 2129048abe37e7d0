package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rogpeppe/go-internal/diff"
)

// varies stands for a word, or a whole line, that one build does not repeat from run to run.
const varies = "<varies>"

var wordOrMark = regexp.MustCompile(varies + `|[\pL\pN_-]+(?:[.:][\pL\pN_-]+)*|.`)

// changed returns the lines that only a has, and those that only b has.
func changed(a, b []string) (removed, added []string) {
	text := func(lines []string) []byte { return []byte(strings.Join(append(slices.Clip(lines), ""), "\n")) }
	_, hunks, _ := strings.Cut(string(diff.Diff("a", text(a), "b", text(b))), "\n@@")
	for line := range strings.SplitSeq(hunks, "\n") {
		if rest, ok := strings.CutPrefix(line, "-"); ok {
			removed = append(removed, rest)
		} else if rest, ok := strings.CutPrefix(line, "+"); ok {
			added = append(added, rest)
		}
	}
	return removed, added
}

// steady is a build's first run, with marks for what its other runs do not repeat.
func steady(runs [][]turn) []turn {
	marked := slices.Clone(runs[0])
	for i, first := range runs[0] {
		marked[i].lines = map[Aspect][]string{}
		for aspect, lines := range first.lines {
			marked[i].lines[aspect] = slices.Clone(lines)
			for _, other := range runs[1:] {
				markVarying(marked[i].lines[aspect], lines, other[i].lines[aspect])
			}
		}
	}
	return marked
}

// markVarying changes those of marked, which is a copy of lines, that other lacks and that have no mark yet.
func markVarying(marked, lines, other []string) {
	removed, added := changed(lines, other)
	for n, line := range removed {
		if at := slices.Index(marked, line); at >= 0 {
			if marked[at] = varies; len(added) == len(removed) {
				marked[at] = blend(line, added[n])
			}
		}
	}
}

// blend keeps the words that two forms of a line have in common at its start, at its end, and if they have equally many, between.
func blend(one, other string) string {
	a, b := wordOrMark.FindAllString(one, -1), wordOrMark.FindAllString(other, -1)
	if len(a) == len(b) {
		for i := range a {
			if a[i] != b[i] {
				a[i] = varies
			}
		}
		return strings.Join(a, "")
	}
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return strings.Join(a[:start], "") + varies + strings.Join(a[len(a)-end:], "")
}

// alike reports whether two lines could be the same, but for what varies.
func alike(one, other string) bool {
	if !strings.Contains(one+other, varies) {
		return false
	}
	a, b := wordOrMark.FindAllString(one, -1), wordOrMark.FindAllString(other, -1)
	return slices.EqualFunc(a, b, func(x, y string) bool { return x == y || x == varies || y == varies })
}

// differing is changed, less the lines that differ only in what varies.
func differing(a, b []string) (removed, added []string) {
	removed, added = changed(a, b)
	removed = slices.DeleteFunc(removed, func(line string) bool {
		const nearby = 100
		at := slices.IndexFunc(added[:min(len(added), nearby)], func(other string) bool { return alike(line, other) })
		if at >= 0 {
			added = slices.Delete(added, at, at+1)
		}
		return at >= 0 || line == varies
	})
	return removed, slices.DeleteFunc(added, func(line string) bool { return line == varies })
}

// differences compares the two builds' runs of a scenario.
func differences(name string, runs [2][]turn) (found []Difference) {
	var toldA, toldB []string
	for i := range runs[0] {
		a, b, before := runs[0][i], runs[1][i], len(found)
		for _, aspect := range []Aspect{SystemPrompt, Tools, Model, Settings, History, Calls, Outcome} {
			removed, added := differing(a.lines[aspect], b.lines[aspect])
			switch aspect {
			case Tools:
				removed, added = withoutDetails(removed), withoutDetails(added)
			case History: // which repeats each difference in every later turn
				removed, added, toldA, toldB = without(removed, toldA), without(added, toldB), removed, added
			}
			if len(removed)+len(added) > 0 {
				onlyA, onlyB := show(removed, added)
				found = append(found, Difference{Scenario: name, Turn: i + 1, What: aspect, A: onlyA, B: onlyB})
			}
		}
		// The scripted model counts bytes, of which the paths and IDs are a few.
		if len(found) > before && a.counted != b.counted || farApart(a.counted, b.counted) || farApart(a.reported, b.reported) {
			found = append(found, Difference{Scenario: name, Turn: i + 1, What: Tokens, A: a.describeTokens(), B: b.describeTokens()})
		}
	}
	return found
}

// withoutDetails leaves only the name of a tool that one build lacks.
func withoutDetails(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		name, _, isDetail := strings.Cut(line, toolDetail)
		return isDetail && slices.Contains(lines, name)
	})
}

// without takes each of known out of lines, once.
func without(lines, known []string) []string {
	count := map[string]int{}
	for _, line := range known {
		count[line]++
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		count[line]--
		return count[line] >= 0
	})
}

// show trims each line, unless the space is all that differs.
func show(removed, added []string) (a, b string) {
	join := func(lines []string, format func(string) string) string {
		var shown []string
		for _, line := range lines {
			shown = append(shown, format(line))
		}
		return strings.Join(shown, "\n")
	}
	trim := func(line string) string { return strings.Replace(strings.TrimSpace(line), ":  ", ": ", 1) }
	moved := func(line string) string {
		if slices.Contains(removed, line) {
			return trim(line) + " (moved)"
		}
		return trim(line)
	}
	if a, b = join(removed, trim), join(added, moved); strings.TrimSpace(a) == strings.TrimSpace(b) {
		return join(removed, strconv.Quote), join(added, strconv.Quote)
	}
	return a, b
}

func farApart(a, b int64) bool {
	const oneIn = 10
	return max(a, b)-min(a, b) > max(a, b)/oneIn
}

func (t turn) describeTokens() string {
	if t.reported == t.counted {
		return humanize.Comma(t.counted)
	}
	return fmt.Sprintf("%s, and the brain reports %s", humanize.Comma(t.counted), humanize.Comma(t.reported))
}
