package recording

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Export returns a session's turns that have ended as a scenario, and tells warn of what it leaves out.
func Export(ctx context.Context, session *store.Reader, warn func(string)) (*scenario.Scenario, error) {
	summary, err := session.Summary(ctx)
	if err != nil {
		return nil, err
	}
	from, err := trace.Read(session.Dir)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	if !from.Exists() {
		return nil, store.NoTrace(session.ID)
	}
	exported := &scenario.Scenario{Workspace: session.Origin.Workspace}
	for number := 1; number <= summary.Turns; number++ {
		switch turn, err := readTurn(ctx, session, from, number, played{}); {
		case errors.Is(err, errNotRun), errors.Is(err, errTooLarge), errors.Is(err, errNoTrace):
			warn(fmt.Sprintf("turn %d %v, so it is left out", number, err))
		case err != nil:
			return nil, err
		default:
			exported.Turns = append(exported.Turns, turn)
			if stored, err := session.Turn(ctx, number, nil, 0); err == nil && stored.Attempts > 1 && stored.YieldReason.Succeeded() {
				warn(fmt.Sprintf("turn %d took %d attempts, and the scenario has only the last; to stage a crash again, give it a `fault`", number, stored.Attempts))
			}
		}
	}
	if len(exported.Turns) == 0 {
		return nil, problem.New(problem.Local, "session %s has no turn that a scenario could repeat", session.ID).
			Hint("`oc runtime sessions show %s --trace` shows what it has", session.ID)
	}
	if _, err := os.Stat(exported.Workspace); err != nil && exported.Workspace != "" {
		warn(fmt.Sprintf("the session began with the files of %s, which is gone; give the scenario a `workspace` that has them", exported.Workspace))
		exported.Workspace = ""
	}
	return exported, nil
}

// WarnOfMasks names each variable that an exported scenario's text needs to be played with.
func WarnOfMasks(text string, warn func(string)) {
	for _, name := range redact.MaskedNames(text) {
		warn(fmt.Sprintf("the scenario has [env:%s] in the place of a value; to repeat the session, play it with --env %[1]s", name))
	}
}
