package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/localrun/recording"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/redact"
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
	exported, err := recording.Export(ctx, session, func(warning string) { a.ui.Warnf("%s", warning) })
	if err != nil {
		return err
	}
	if _, err := os.Stat(exported.Workspace); err == nil {
		a.ui.Noticef("`workspace` is a path of this machine; to share the scenario, make that a path from its file")
	} else if exported.Workspace != "" {
		a.ui.Warnf("the session began with the files of %s, which is gone; give the scenario a `workspace` that has them", exported.Workspace)
		exported.Workspace = ""
	}
	text, err := exported.Encode("the scenario")
	if err != nil {
		return err
	}
	for _, name := range redact.MaskedNames(text) {
		a.ui.Warnf("the scenario has [env:%s] in the place of a value; to repeat the session, play it with --env %[1]s", name)
	}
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
