package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/doctor"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
)

func newDoctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [DIR]",
		Short: "Say what this machine lacks, and how to get it",
		Long: `Look at the data folder, the sandbox engines, Node.js and Go. In a project, also
look at its runtime.yaml, its base image and the right to push to its repository.

The exit code is 1 only if something stops a scripted dry run. What would stop
a live run or a push is a warning.`,
		Example: `  oc runtime doctor
  oc runtime doctor reviewer --json`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			report := doctor.Examine(cmd.Context(), doctor.Request{Dir: strings.Join(args, ""), Home: a.home, Environ: a.environ})
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			if !a.ui.JSON {
				showFindings(a.ui, report.Findings)
			} else if err := a.ui.PrintJSON(report); err != nil {
				return err
			}
			if !report.OK {
				return problem.New(problem.Local, "oc cannot run a brain here until you fix: %s", strings.Join(report.With(doctor.Fail), ", "))
			}
			verdict := "\n" + a.ui.ErrStyle.Good("Ready")
			if warnings := len(report.With(doctor.Warn)); warnings > 0 {
				verdict += ", with " + english.Plural(warnings, "warning", "")
			}
			a.ui.Eprintln(verdict)
			return nil
		},
	}
}

func showFindings(u *ui.UI, findings []doctor.Finding) {
	style := u.OutStyle
	colors := map[doctor.Status]ui.Style{doctor.Pass: style.Good, doctor.Note: style.Faint, doctor.Warn: style.Warn, doctor.Fail: style.Bad}
	const statusWidth, idWidth = 6, 12
	margin := "\n" + strings.Repeat(" ", statusWidth+idWidth)
	for _, finding := range findings {
		text := phrase.Safe(finding.Message)
		if finding.Hint != "" {
			text += "\n" + style.Accent("fix:") + " " + phrase.Safe(finding.Hint)
		}
		u.Println(colors[finding.Status](fmt.Sprintf("%-*s", statusWidth, finding.Status)) +
			style.Bold(fmt.Sprintf("%-*s", idWidth, finding.ID)) + strings.ReplaceAll(text, "\n", margin))
	}
}
