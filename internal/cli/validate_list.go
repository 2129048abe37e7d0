package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate"
)

// knownChecks are the built-in checks and, if the argument is a folder, its scenarios.
func knownChecks(argument string, options validateOptions) ([]validate.Check, error) {
	if info, err := os.Stat(argument); errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("looking for scenarios: %w", err)
	} else if err != nil || !info.IsDir() {
		argument = ""
	}
	scenarios, err := scenario.LoadChosen(options.scenarios, argument)
	if err != nil {
		return nil, err
	}
	plan, err := validate.NewPlan(validate.Choice{Scenarios: scenarios, Only: options.only, Deep: true})
	if err != nil {
		return nil, err
	}
	return plan.Selected, nil
}

func (a *app) listChecks(argument string, options validateOptions) error {
	checks, err := knownChecks(argument, options)
	if err != nil {
		return err
	}
	if a.ui.JSON {
		return a.ui.PrintJSON(checks)
	}
	var rows [][]string
	for _, check := range checks {
		if check.Deep {
			check.Rule = "(--deep) " + check.Rule
		}
		rows = append(rows, []string{phrase.Safe(check.ID), string(check.Level), phrase.Safe(check.Rule)})
	}
	a.ui.Table([]string{"ID", "LEVEL", "HOLDS WHEN"}, rows)
	return nil
}

func (a *app) explainCheck(argument, id string, flags playFlags) error {
	checks, err := knownChecks(argument, validateOptions{playFlags: flags})
	if err != nil {
		return err
	}
	check, err := validate.Find(checks, id)
	if err != nil {
		return err
	}
	if a.ui.JSON {
		return a.ui.PrintJSON(check)
	}
	fields := []validate.Field{{Label: "rule", Text: check.Rule}, {Label: "fix", Text: check.Fix}}
	if len(check.Needs) > 0 {
		fields = append(fields, validate.Field{Label: "needs", Text: strings.Join(check.Needs, ", ")})
	}
	if check.Managed {
		fields = append(fields, validate.Field{Label: "--url", Text: "skipped"})
	}
	a.ui.Println(a.ui.OutStyle.Bold(check.ID) + " " + a.ui.OutStyle.Faint("("+string(check.Level)+")"))
	showFields(fields, a.ui.OutStyle, a.ui.Width(), a.ui.Println)
	return nil
}

func completeChecks(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	checks, err := knownChecks(dirArgument(args), validateOptions{})
	if err != nil {
		checks = validate.Checks()
	}
	var completions []cobra.Completion
	for _, check := range checks {
		if strings.HasPrefix(check.ID, typed) {
			// Some shells expand a description's backquotes.
			completions = append(completions, cobra.CompletionWithDesc(check.ID, strings.ReplaceAll(check.Rule, "`", "")))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}
