package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/localrun/recording"
	"github.com/oc-runtime/oc/internal/localrun/store"
)

func newSessionsExportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "export ID",
		Short: "Print a session as a scenario",
		Long: `Print a scenario that repeats a session with no provider: each turn's input, the
model's replies, and how the turn ended.`,
		Example:           `  oc runtime sessions export last > scenarios/review.yaml`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: a.completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSession(cmd.Context(), args[0], false, func(session *store.Reader) error { return a.exportSession(cmd.Context(), session) })
		},
	}
}

func (a *app) exportSession(ctx context.Context, session *store.Reader) error {
	warn := func(warning string) { a.ui.Warnf("%s", warning) }
	exported, err := recording.Export(ctx, session, warn)
	if err != nil {
		return err
	}
	if exported.Workspace != "" {
		a.ui.Noticef("`workspace` is a path of this machine; to share the scenario, make that a path from its file")
	}
	text, err := exported.Encode("the scenario")
	if err != nil {
		return err
	}
	recording.WarnOfMasks(text, warn)
	if !a.ui.JSON {
		a.ui.Println(strings.TrimSuffix(text, "\n")) // Encode has escaped each control character
		return nil
	}
	var document any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return err
	}
	return a.ui.PrintJSON(document)
}
