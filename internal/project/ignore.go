package project

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"

	"github.com/oc-runtime/oc/internal/problem"
)

// Ignore selects a project's files by Docker's rules. Besides, .git, .env* and
// .npmrc are left out at any depth, unless a "!" line names them: "!dist" does
// not bring dist/.env back, and "!dist/.env" does.
//
// Paths are relative to the project, with slashes. It is not safe for concurrent use.
type Ignore struct {
	// File is the name of the file that the rules came from, if there is one.
	File string

	lines  []string
	blocks []ruleBlock
	// exceptions are the "!" lines without their mark, and named are those among
	// them that lift a default.
	exceptions []string
	named      []string
}

// ruleBlock is consecutive lines that all leave out, or all bring back. Each has
// its own matcher: given both kinds, MatchesUsingParentResults forgets that a line
// matched a folder if it changed nothing there, and an earlier line wins inside it.
type ruleBlock struct {
	patterns   *patternmatcher.PatternMatcher
	bringsBack bool
}

// Verdict is what Ignore says of one path. Its zero value stands for the project's folder.
type Verdict struct {
	// ByRule and ByDefault say why the path is left out, if it is.
	ByRule, ByDefault bool

	matches []patternmatcher.MatchInfo // one for each block
}

// Excluded reports whether the path is left out.
func (v Verdict) Excluded() bool { return v.ByRule || v.ByDefault }

func newIgnore(file string, lines []string) (*Ignore, error) {
	if err := checkBulk(lines); err != nil {
		return nil, fmt.Errorf("%s %w", file, err)
	}
	ignore := &Ignore{File: file, lines: lines}
	var block []string
	for n, line := range lines {
		pattern, isException := strings.CutPrefix(line, "!")
		if !validPattern(pattern) {
			return nil, problem.New(problem.Local, "%s: %q is not a valid pattern", file, line).
				Hint("close each \"[\", and write \"\\[\" for the character itself")
		}
		if isException {
			ignore.exceptions = append(ignore.exceptions, pattern)
			if excludedByDefault(path.Base(pattern)) {
				ignore.named = append(ignore.named, pattern)
			}
		}
		if strings.HasPrefix(pattern, "!") {
			pattern = `\` + pattern // in "!!a" the second mark is part of the name
		}
		block = append(block, pattern)
		if n+1 == len(lines) || strings.HasPrefix(lines[n+1], "!") != isException {
			matcher, err := patternmatcher.New(block)
			if err != nil {
				return nil, err
			}
			ignore.blocks, block = append(ignore.blocks, ruleBlock{matcher, isException}), nil
		}
	}
	return ignore, nil
}

func excludedByDefault(name string) bool {
	return name == ".git" || name == ".npmrc" || strings.HasPrefix(name, ".env")
}

// LeftOutByDefault reports whether a path, or a folder above it, has one of the names that only a "!" line packs.
func LeftOutByDefault(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), excludedByDefault)
}

// Culprit returns the last line that matches a path, which is the one that leaves it out, if any does.
func (i *Ignore) Culprit(name string) string {
	for _, line := range slices.Backward(i.lines) {
		if matched, _ := patternmatcher.MatchesOrParentMatches(name, []string{line}); matched { // the patterns are valid
			return line
		}
	}
	return ""
}

// Judge decides on a path, given the verdict on its folder. It is the quick way through a tree.
func (i *Ignore) Judge(name string, folder Verdict) Verdict {
	verdict := Verdict{ByDefault: folder.ByDefault, matches: make([]patternmatcher.MatchInfo, len(i.blocks))}
	copy(verdict.matches, folder.matches)
	for n, block := range i.blocks {
		var matched bool
		matched, verdict.matches[n], _ = block.patterns.MatchesUsingParentResults(name, verdict.matches[n]) // the patterns are valid
		if matched {
			verdict.ByRule = !block.bringsBack
		}
	}
	if excludedByDefault(path.Base(name)) {
		lifted, _ := patternmatcher.MatchesOrParentMatches(name, i.named) // the patterns are valid
		verdict.ByDefault = verdict.ByDefault || !lifted
	}
	return verdict
}

// Lookup decides on any path.
func (i *Ignore) Lookup(name string) Verdict {
	var folder Verdict
	if dir := path.Dir(name); dir != name && dir != "." {
		folder = i.Lookup(dir)
	}
	return i.Judge(name, folder)
}

// Excludes reports whether a path is left out.
func (i *Ignore) Excludes(name string) bool { return name != "." && i.Lookup(name).Excluded() }

// Skips reports whether a folder is left out with all that is in it. One that
// is merely excluded may hold files that a "!" line brings back.
func (i *Ignore) Skips(folder string) bool {
	if folder == "." {
		return false
	}
	verdict := i.Lookup(folder)
	return verdict.ByDefault || verdict.ByRule && !slices.ContainsFunc(i.exceptions, func(pattern string) bool {
		return mayMatchWithin(pattern, folder)
	})
}

func mayMatchWithin(pattern, folder string) bool {
	parts, names := strings.Split(pattern, "/"), strings.Split(folder, "/")
	for i := range min(len(parts), len(names)) {
		if strings.Contains(parts[i], "**") {
			return true
		}
		if matched, err := path.Match(parts[i], names[i]); !matched && err == nil {
			return false
		}
	}
	return true
}
