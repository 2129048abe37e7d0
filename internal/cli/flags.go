package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/hands"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "string" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("use one of: %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(word)
	return nil
}

// choiceFlag adds a flag that checks and completes its words. Its default is what value holds.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name string, allowed []T, usage string) {
	flag := choice[T]{value: value}
	for _, word := range allowed {
		flag.allowed = append(flag.allowed, string(word))
	}
	cmd.Flags().Var(flag, name, usage+": "+strings.Join(flag.allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp))
}

func sandboxFlag(cmd *cobra.Command, engine *hands.Engine) {
	*engine = hands.Auto
	choiceFlag(cmd, engine, "sandbox", hands.Engines(), "where tools run")
}

func managedFlag(cmd *cobra.Command, managed *bool) {
	cmd.Flags().BoolVar(managed, "managed", false, "run as an organisation on the platform's model credit does, at OpenRouter's host")
}
