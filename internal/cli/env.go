package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/project"
)

// envFlags give the brain variables for one run.
type envFlags struct{ assignments, files []string }

func (e *envFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&e.assignments, "env", nil, "give the brain `KEY=VALUE` in this run only, or with a bare KEY, your own value; repeat it for several")
	cmd.Flags().StringArrayVar(&e.files, "env-file", nil, "give it the variables in the dotenv `FILE`")
}

func (e envFlags) read(environ []string) (map[string]string, error) {
	return project.RunEnv(e.files, e.assignments, environ)
}

// withoutValues repeats the flags for a hint. A bare name takes the user's own value.
func (e envFlags) withoutValues() (arguments []string) {
	for _, file := range e.files {
		arguments = append(arguments, "--env-file", file)
	}
	for _, assignment := range e.assignments {
		name, _, _ := strings.Cut(assignment, "=")
		arguments = append(arguments, "--env", name)
	}
	return arguments
}
