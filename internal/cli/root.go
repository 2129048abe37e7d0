package cli

import (
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
)

// Commands returns oc's commands, to be documented rather than run.
func Commands() *cobra.Command { return newRootCommand(&app{}, &ui.Options{}) }

func newRootCommand(a *app, output *ui.Options) *cobra.Command {
	root := newGroup("oc", "Build, try and ship custom runtimes for OpenComputer")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Example = `  oc runtime init reviewer --template claude
  oc runtime dev reviewer
  oc runtime push reviewer`
	root.Version = describeBuild(a.version).String()
	root.SetVersionTemplate("{{.Version}}\n")
	root.PersistentFlags().BoolVar(&output.JSON, "json", false, "print results and errors as JSON")
	root.PersistentFlags().BoolVar(&output.NoColor, "no-color", false, "print no colours, as with NO_COLOR")
	root.AddCommand(newRuntimeCommand(a), newVersionCommand(a), newCompletionCommand())
	return root
}

func newRuntimeCommand(a *app) *cobra.Command {
	runtime := newGroup("runtime", "Take an agent from an empty folder to a published image")
	runtime.Example = `  oc runtime init --template claude
  oc runtime dev -m '!uname -a'
  oc runtime validate
  oc runtime push`
	addSection(runtime, "Develop", newInitCommand(a), newDevCommand(a), newUICommand(a), newSessionsCommand(a), newTestCommand(a), newValidateCommand(a), newDiffCommand(a))
	addSection(runtime, "Release", newBuildCommand(a), newPushCommand(a),
		newListCommand(a), newInspectCommand(a), newPromoteCommand(a), newRollbackCommand(a))
	addSection(runtime, "Set up", newDoctorCommand(a), newLoginCommand(a), newSchemaCommand(a), newCacheCommand(a))
	return runtime
}

// addSection adds commands that the help lists under one title.
func addSection(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		parent.AddCommand(cmd)
	}
}

// newGroup returns a command that only holds others. Left to itself, cobra
// answers a mistyped subcommand of a group with help and exit code 0.
func newGroup(name, short string) *cobra.Command {
	return &cobra.Command{
		Use:   name,
		Short: short,
		Args:  onlySubcommands,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}
