package cli

import (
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
