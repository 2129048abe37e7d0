package cli

import (
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/phrase"
)

func newSessionsLogCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "log ID",
		Short:             "Print what a session's brain wrote to stdout and stderr",
		Example:           `  oc runtime sessions log last`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: a.completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSession(cmd.Context(), args[0], false, a.showLog)
		},
	}
}

func (a *app) showLog(session *store.Reader) error {
	empty := true
	for line, err := range session.Log() {
		if empty = false; err != nil {
			return err
		} else if !a.ui.JSON {
			a.ui.Println(phrase.Safe(line))
		} else if err := a.ui.PrintJSON(map[string]string{"text": line}); err != nil {
			return err
		}
	}
	if empty {
		a.ui.Progressf("the brain has logged nothing")
	}
	return nil
}
