package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/textfile"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

const (
	maxEnvFileBytes = 1 << 20
	// maxEnvValueBytes is well under what Linux lets a program start with.
	maxEnvValueBytes = 64 << 10
)

var (
	envNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// reference is a variable as a shell, Compose or a CI system would expand it.
	reference = regexp.MustCompile(`\$\{[^}]+\}+|^\$[A-Z_][A-Z0-9_]*$`)

	// These are the parts of a dotenv file. A quoted value may span lines.
	envBlank   = regexp.MustCompile(`^\s*(?:#.*\s*)*`)
	envKey     = regexp.MustCompile(`^(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=`)
	envQuoted  = regexp.MustCompile(`^[ \t]*('[^']*'|"(?:[^"\\]|\\(?s:.))*")[ \t]*(?:#.*)?(?:\n|$)`)
	envComment = regexp.MustCompile(`[ \t]#.*`)
	envEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\$`, `$`, `\\`, `\`)
)

func (c *Config) checkEnv(file *yamlfile.File) error {
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if err := checkVariable(name, c.Env[name]); err != nil {
			return file.Errorf("env."+name, "env %w", err)
		}
	}
	return nil
}

// checkVariable's error follows the name of what sets the variable.
func checkVariable(name, value string) error {
	if !envNamePattern.MatchString(name) || strings.ContainsRune(value, 0) {
		return problem.New(problem.Local, "cannot hold the variable %.80q", name).Hint("use letters, digits and \"_\" in a name, and no NUL in a value")
	}
	if slices.Contains([]string{
		contract.EnvBrainPort, contract.EnvStateDir, "HOME", "ANTHROPIC_API_KEY", "OPENAI_API_KEY",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE",
	}, strings.ToUpper(name)) {
		return problem.New(problem.Local, "cannot set %s, which the platform sets", name).
			Hint("remove the line; to use a real model key, export it in your shell and pass --live")
	}
	return nil
}

// Unexpanded warns of each value in env that looks as if its author expects it to be expanded.
func (c *Config) Unexpanded() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if found := reference.FindString(c.Env[name]); found != "" {
			warnings = append(warnings, fmt.Sprintf("env.%s in %s is not expanded, so the brain gets the text %.80q; to give it a value for one run, pass --env %[1]s", name, ConfigName, found))
		}
	}
	return warnings
}

// RunEnv reads the variables of one run: those of dotenv files, and over them assignments such as
// KEY=VALUE. A bare KEY takes its value from environ. No error quotes a value.
func RunEnv(files, assignments, environ []string) (map[string]string, error) {
	env := map[string]string{}
	for _, path := range files {
		variables, err := readEnvFile(path)
		if err != nil {
			return nil, err
		}
		maps.Copy(env, variables)
	}
	for _, assignment := range assignments {
		name, value, given := strings.Cut(assignment, "=")
		if !given {
			value = proc.Getenv(environ, name)
		}
		if !envNamePattern.MatchString(name) {
			return nil, problem.New(problem.Local, "--env does not start with a variable's name").Hint("write KEY=VALUE, or KEY to pass on your own")
		}
		if err := checkVariable(name, value); err != nil {
			return nil, fmt.Errorf("--env %w", err)
		}
		if !given && value == "" {
			return nil, unsetVariable(name, environ)
		}
		env[name] = value
	}
	return env, nil
}

// unsetVariable allows for `--env $TOKEN`, which puts a value in the name's place.
func unsetVariable(name string, environ []string) error {
	if name != strings.ToUpper(name) || slices.ContainsFunc(environ, func(entry string) bool { return strings.HasSuffix(entry, "="+name) }) {
		return problem.New(problem.Local, "--env has no value, and names no variable that is set").Hint("write KEY=VALUE, or KEY with no $ to pass on your own")
	}
	return problem.New(problem.Local, "--env %.80s has no value, and that variable is empty or not set", name).Hint("export it, or write KEY=VALUE")
}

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
