package project

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

const (
	maxEnvFileBytes = 1 << 20
	// maxEnvValueBytes is well under what Linux lets a program start with.
	maxEnvValueBytes = 64 << 10
)

// The parts of a dotenv file. The libraries for it change a secret without a word: they expand a $ in it, or cut it at a #.
var (
	envBlank   = regexp.MustCompile(`^\s*(?:#.*\s*)*`)
	envKey     = regexp.MustCompile(`^(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=`)
	envQuoted  = regexp.MustCompile(`^[ \t]*('[^']*'|"(?:[^"\\]|\\(?s:.))*")[ \t]*(?:#.*)?(?:\n|$)`)
	envComment = regexp.MustCompile(`[ \t]#.*`)
	envEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\$`, `$`, `\\`, `\`)
)

func readEnvFile(path string) (map[string]string, error) {
	text, err := textfile.Read(path, maxEnvFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Local, "there is no --env-file %s", path).Hint("give its path from the current folder")
	} else if err != nil {
		return nil, err
	}
	variables := map[string]string{}
	for rest := text; ; {
		if rest = rest[len(envBlank.FindString(rest)):]; rest == "" {
			return variables, nil
		}
		name, value, after, err := cutVariable(rest)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, 1+strings.Count(text[:len(text)-len(rest)], "\n"), err)
		}
		variables[name], rest = value, after
	}
}

// cutVariable reads the assignment that text starts with. As in a shell, # starts a comment only after a space.
func cutVariable(text string) (name, value, rest string, err error) {
	key := envKey.FindStringSubmatch(text)
	if key == nil {
		return "", "", "", problem.New(problem.Local, "this line is not KEY=VALUE").
			Hint(`use letters, digits and "_" in a name, and put a value of several lines in quotes`)
	}
	name, text = key[1], text[len(key[0]):]
	value, rest, _ = strings.Cut(text, "\n")
	value = strings.Trim(envComment.ReplaceAllString(value, ""), " \t")
	if quoted := envQuoted.FindStringSubmatch(text); quoted != nil {
		if value, rest = quoted[1][1:len(quoted[1])-1], text[len(quoted[0]):]; quoted[1][0] == '"' {
			value = envEscapes.Replace(value)
		}
	} else if strings.IndexAny(value, `"'`) == 0 {
		return "", "", "", problem.New(problem.Local, "the quotes around the value of %.80s are not closed at its end", name).
			Hint(`close them; in double quotes, write \" for a quote and \\ for a backslash`)
	}
	if len(value) > maxEnvValueBytes {
		return "", "", "", problem.New(problem.Local, "the value of %.80s is larger than the limit of %d KB", name, maxEnvValueBytes>>10).
			Hint("put it into a file that the brain reads")
	}
	return name, value, rest, checkVariable(name, value)
}
