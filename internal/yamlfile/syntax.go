package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/problem"
)

var (
	reportedLine = regexp.MustCompile(`^line (\d+): (.*)`)
	// yaml.v3 counts the lines of these errors from 0, and gives that of the block around the fault.
	parserError = regexp.MustCompile(`^did not find expected (key|node|'[-,]|<doc)`)
)

// syntaxError looks for a slip that explains yaml.v3's error, which often blames another line.
func (f *File) syntaxError(err error) error {
	const hint = "indent with spaces, give each key once, and quote text that holds \": \" or starts with a symbol"
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		cause = typeErr.Errors[0]
	}
	cause = fmt.Sprintf("%.200s", cause)
	if match := reportedLine.FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1]) // it is all digits
		if parserError.MatchString(match[2]) {
			line = f.firstUnparsedLine(line + 1)
			cause = fmt.Sprintf("at or after line %d: %s", line, match[2])
		}
	}
	if at := strings.IndexFunc(f.text, isControl); at >= 0 {
		return f.slipError(lineAt(f.text, at), slip{"a control character", "delete it, or write it in double quotes as an escape such as \\e"})
	}
	if number, found := f.firstLayoutSlip(); number > 0 {
		return f.slipError(number, found)
	}
	if found, ok := anySlip(f.line(max(line, 1))); ok {
		return f.slipError(max(line, 1), found)
	}
	return problem.New(problem.Local, "%s is not valid YAML: %s%s", f.name, cause, f.show(line)).Hint(hint)
}

// firstUnparsedLine follows the longest start of a short file that is valid. The fault is at least as far as from.
func (f *File) firstUnparsedLine(from int) int {
	const shortLines, shortBytes = 200, 32 << 10
	if len(f.text) > shortBytes || strings.Count(f.text, "\n") > shortLines {
		return from
	}
	lines := strings.SplitAfter(f.text, "\n")
	for count := len(lines) - 1; count >= from; count-- {
		if lines[count] != "" && yaml.Unmarshal([]byte(strings.Join(lines[:count], "")), new(yaml.Node)) == nil {
			return count + 1
		}
	}
	return from
}

func isControl(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }

// firstLayoutSlip returns the line of one, or 0.
func (f *File) firstLayoutSlip() (int, slip) {
	examined := 0
	for mark, at := range outline(f.text) {
		if mark != blockLine {
			continue
		}
		line := startOfLine(f.text[at:])
		if content := strings.TrimLeft(line, " \t"); content == "" || content[0] == '#' {
			continue
		}
		if found, ok := layoutSlip(line); ok {
			return lineAt(f.text, at), found
		}
		if examined++; examined > maxEntries {
			break
		}
	}
	return 0, slip{}
}

func (f *File) slipError(line int, found slip) error {
	return problem.New(problem.Local, "%s:%d: this line has %s%s", f.name, line, found.cause, f.show(line)).Hint("%s", found.fix)
}

// line returns the start of a line, or "" if there is none of that number.
func (f *File) line(number int) string {
	for line := range strings.Lines(f.text) {
		if number--; number == 0 {
			return startOfLine(line)
		}
	}
	return ""
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func startOfLine(text string) string {
	const longest = 160
	line, _, _ := strings.Cut(text[:min(len(text), longest)], "\n")
	return strings.ToValidUTF8(line, "")
}

// show quotes a line for the end of an error, and spells out what cannot be seen in it.
func (f *File) show(number int) string {
	var shown strings.Builder
	for _, c := range f.line(number) {
		switch {
		case c == '\t':
			shown.WriteString("<tab>")
		case unicode.IsPrint(c):
			shown.WriteRune(c)
		default:
			fmt.Fprintf(&shown, "<%U>", c)
		}
	}
	if shown.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("\n  %d | %s", number, &shown)
}
