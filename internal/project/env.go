package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/go-envparse"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/textfile"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

const maxEnvFileBytes = 1 << 20

var (
	envNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// reference is a variable as a shell, Compose or a CI system would expand it.
	reference = regexp.MustCompile(`\$\{[^}]+\}|^\$[A-Z_][A-Z0-9_]*$`)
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
			return nil, problem.New(problem.Local, "--env %.80s has no value, and that variable is empty or not set", name).Hint("export it, or write KEY=VALUE")
		}
		env[name] = value
	}
	return env, nil
}

func readEnvFile(path string) (map[string]string, error) {
	text, err := textfile.Read(path, maxEnvFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Local, "there is no --env-file %s", path).Hint("give its path from the current folder")
	} else if err != nil {
		return nil, err
	}
	variables, err := envparse.Parse(strings.NewReader(text))
	if failure, ok := errors.AsType[*envparse.ParseError](err); ok {
		return nil, problem.New(problem.Local, "%s:%d: %w", path, failure.Line, failure.Err).
			Hint(`write KEY=VALUE on one line of up to 64 KB; in double quotes, \n is a line break`)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if err := checkVariable(name, variables[name]); err != nil {
			return nil, fmt.Errorf("%s %w", path, err)
		}
		if !utf8.ValidString(variables[name]) { // the parser drops a byte of a last character that is not ASCII
			return nil, problem.New(problem.Local, "%s: the comment after %s cuts into its value", path, name).Hint("put the comment on a line of its own")
		}
	}
	return variables, err
}
