package recording

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/oc-runtime/oc/internal/contract"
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
		stored, err := readTurn(ctx, session, from, number)
		if errors.Is(err, errNotRun) || errors.Is(err, errTooLarge) || errors.Is(err, errNoTrace) {
			warn(fmt.Sprintf("turn %d %v, so it is left out", number, err))
			continue
		} else if err != nil {
			return nil, err
		}
		turn, err := repeat(ctx, session, from, stored, played{fault: stagedFault(from, number)})
		if err != nil {
			return nil, err
		}
		exported.Turns = append(exported.Turns, turn)
		if caveat := caveatOf(stored, turn); caveat != "" {
			warn(fmt.Sprint("turn ", number, " ", caveat))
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

// stagedFault is the turn's fault at a point, if it had one. What cannot be read here fails readTurn too.
func stagedFault(from *trace.Reader, number int) (fault *scenario.Fault) {
	span, _ := from.Span(number)
	for record, err := range from.Records(span) {
		var note trace.Log
		switch {
		case err != nil, record.Type != trace.TypeLog, from.Decode(record, &note) != nil, note.Fault == nil, note.Fault.At == "":
		case fault == nil:
			fault = &scenario.Fault{Kind: note.Fault.Kind, At: note.Fault.At}
		default:
			fault.Then = note.Fault
		}
	}
	return fault
}

// caveatOf says where a turn's replay is not what its author may take it for.
func caveatOf(stored *store.Turn, replay scenario.Turn) string {
	switch {
	case stored.YieldReason == contract.YieldError:
		return "failed, and the scenario expects that; to test a fix, change its `expect`"
	case stored.YieldReason == contract.YieldCanceled:
		return "was canceled, and the scenario cancels it after the last step that had finished"
	case stored.Attempts > 1 && replay.Fault == nil:
		return fmt.Sprintf("took %d attempts, and the scenario repeats only the last", stored.Attempts)
	}
	return ""
}

// WarnOfMasks names each variable that an exported scenario's text needs to be played with.
func WarnOfMasks(text string, warn func(string)) {
	for _, name := range redact.MaskedNames(text) {
		warn(fmt.Sprintf("the scenario has [env:%s] in the place of a value; to repeat the session, play it with --env %[1]s", name))
	}
}
