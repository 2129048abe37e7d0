package project

import (
	"strings"
	"unicode/utf8"

	"github.com/moby/patternmatcher"

	"github.com/oc-runtime/oc/internal/problem"
)

// Each pattern becomes a regular expression, in a time that grows with the square of its length.
const (
	maxPatterns     = 10_000
	maxPatternBytes = 1024
	// maxCostlyBytes is for all the patterns that have a wildcard or are longer than longPattern.
	maxCostlyBytes = 64 << 10
	longPattern    = 200
	wildcards      = `*?[]\`
)

// checkBulk returns an error that reads on from the name of a list of patterns.
func checkBulk(patterns []string) error {
	costlyBytes := 0
	for _, pattern := range patterns {
		if len(pattern) > maxPatternBytes {
			return problem.New(problem.Local, "has a pattern of more than %d bytes, which starts %.40q", maxPatternBytes, pattern).Hint("write one pattern a line")
		}
		if strings.ContainsAny(pattern, wildcards) || len(pattern) > longPattern {
			costlyBytes += len(pattern)
		}
	}
	if len(patterns) > maxPatterns || costlyBytes > maxCostlyBytes {
		return problem.New(problem.Local, "has more than %d patterns, or %d KB of long ones and those with wildcards", maxPatterns, maxCostlyBytes>>10).
			Hint("name folders rather than each file in them")
	}
	return nil
}

// validPattern tries a match, since the library compiles a pattern only at its first use.
func validPattern(pattern string) bool {
	// The library's scanner would complain of these on stderr, and go on.
	if !utf8.ValidString(pattern) || strings.Contains(pattern, "\x00") {
		return false
	}
	if !strings.ContainsAny(pattern, wildcards+"!") {
		return strings.TrimSpace(pattern) != ""
	}
	_, err := patternmatcher.MatchesOrParentMatches("x", []string{pattern})
	return strings.TrimSpace(pattern) != "" && err == nil
}
