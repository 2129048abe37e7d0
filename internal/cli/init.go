package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/starter"
)

func newInitCommand(a *app) *cobra.Command {
	var template string
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a runtime from a template, or from the code that you have",
		Long: `In a new or empty folder, write a starter that is named after the folder.
In a folder that has code, write only a runtime.yaml, guessed from a Node.js, Go
or Python project. No file is ever replaced.

Templates:
  claude   TypeScript, on the Claude Agent SDK
  codex    TypeScript, on the Codex SDK
  pi       TypeScript, on the pi coding agent
  python   Python, on the Claude Agent SDK, with uv
  fake     Go, with no SDK and no dependencies`,
		Example: `  oc runtime init reviewer
  oc runtime init reviewer --template codex
  cd my-existing-agent && oc runtime init`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := filepath.Clean(dirArgument(args))
			result, err := starter.Init(dir, template)
			if err != nil {
				return err
			}
			if result.Template == "" && cmd.Flags().Changed("template") {
				a.ui.Warnf("the folder already has code, so the %s template was not copied; name a new folder to get it", template)
			}
			if a.ui.JSON {
				return a.ui.PrintJSON(result)
			}
			showInit(a.ui, dir, result)
			showNextSteps(a.ui, dir)
			return nil
		},
	}
	cmd.Flags().StringVarP(&template, "template", "t", starter.DefaultTemplate, "the starter to copy: "+strings.Join(starter.Templates(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("template", cobra.FixedCompletions(starter.Templates(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func showInit(u *ui.UI, dir string, result starter.Result) {
	style := u.OutStyle
	config := style.Bold(filepath.Join(dir, project.ConfigName))
	switch {
	case result.Template != "":
		u.Println(fmt.Sprintf("Created %s from the %s template:", style.Bold(result.Name), result.Template))
		for _, name := range slices.Sorted(slices.Values(result.Written)) {
			u.Println("  " + style.Faint(name))
		}
	case result.Language != "":
		u.Println(fmt.Sprintf("Wrote %s for this %s project.", config, result.Language))
		for _, name := range result.Written[1:] {
			u.Println("Also wrote " + name + ".")
		}
	default:
		u.Println(fmt.Sprintf("Wrote %s, for you to complete.", config))
	}
	if len(result.Kept) > 0 {
		u.Println("Kept your own " + strings.Join(result.Kept, " and ") + ".")
	}
	if slices.Contains(result.Kept, ".gitignore") {
		u.Warnf("make sure that your .gitignore covers what builds write: node_modules and dist, or bin")
	}
	for _, doubt := range result.Doubts {
		u.Warnf("in runtime.yaml, check %s: %s", doubt.Key, doubt.Message)
	}
}

func showNextSteps(u *ui.UI, dir string) {
	style := u.ErrStyle
	u.Eprintln("\nNext:")
	if dir != "." {
		u.Eprintln("  " + style.Accent(shellquote.Join("cd", dir)))
	}
	for _, step := range [][2]string{
		{"dev", "talk to it, with no API key"},
		{"validate", "check it against the contract"},
		{"push", "build and publish its image"},
	} {
		u.Eprintln("  " + style.Accent(fmt.Sprintf("oc runtime %-8s", step[0])) + "  " + style.Faint("# "+step[1]))
	}
}
