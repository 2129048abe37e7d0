package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/problem"
)

// argumentsAsInUse accepts what a command's Use line shows: NAME is required,
// [NAME] is optional, and NAME... may repeat.
func argumentsAsInUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	switch {
	case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
		return problem.New(problem.Local, "%s is missing", strings.TrimSuffix(names[len(args)], "...")).Hint("usage: %s", cmd.UseLine())
	case len(args) > len(names) && !strings.HasSuffix(cmd.Use, "..."):
		return problem.New(problem.Local, "unexpected argument %q", args[len(names)]).Hint("usage: %s", cmd.UseLine())
	}
	return nil
}

func unknownCommand(parent *cobra.Command, name string) *problem.Error {
	return problem.New(problem.Local, "unknown command %q for `%s`", name, parent.CommandPath())
}

func onlySubcommands(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	err := unknownCommand(cmd, args[0])
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
		if nested, _, _ := sub.Find(args[:1]); nested != sub { // for an unknown name it gives sub itself
			return err.Hint("did you mean `%s`?", nested.CommandPath())
		}
	}
	return err.Hint("did you mean `%s %s`? See `%[1]s --help` for the rest", cmd.CommandPath(), problem.Nearest(args[0], names))
}
