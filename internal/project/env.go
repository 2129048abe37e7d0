package project

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

var (
	envNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// reference is a variable as a shell, Compose or a CI system would expand it.
	reference = regexp.MustCompile(`\$\{[^}]+\}+|^\$[A-Z_][A-Z0-9_]*$`)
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
			warnings = append(warnings, fmt.Sprintf("env.%s in %s is not expanded, so the brain gets the text %.80q unless a run passes --env %[1]s", name, ConfigName, found))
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
