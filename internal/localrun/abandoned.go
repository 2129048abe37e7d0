package localrun

import (
	"context"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

// closeAbandonedTurn ends the turn that a killed oc left open.
func (s *Session) closeAbandonedTurn(ctx context.Context) error {
	last, err := s.log.Last(ctx)
	if err != nil || last.Seq == 0 || last.Type == contract.EventTurnCompleted {
		return err
	}
	events := newEventWriter(s, last.TurnID)
	events.finish(s.log.LastCheckpoint(), append(s.abandonCalls(events),
		events.runtimeError(contract.Failure{Code: CodeAdapterLost, Message: "oc ended during this turn; the state is as it was before it"}),
		events.draft(contract.EventTurnCompleted, contract.LevelUser, contract.TurnCompleted{TurnID: last.TurnID, YieldReason: contract.YieldError}))...)
	return events.err
}

// abandonCalls ends that turn's open tool calls. A trace that cannot be read must not keep the session from going on.
func (s *Session) abandonCalls(events *eventWriter) (drafts []store.Draft) {
	const why = "oc ended before the call did"
	reader, err := trace.Read(s.log.Dir)
	if err != nil {
		return nil
	}
	defer reader.Close()
	turn, _ := reader.Turn(reader.Turns(), trace.MaxReadBytes) // see above
	if turn == nil {
		return nil
	}
	for _, call := range turn.Tools {
		if call.Outcome == "" && call.TurnID == events.turnID {
			s.trace.Abandon(call.Record, why)
			drafts = append(drafts, events.toolFailed(call.Tool, call.Subject(), contract.ToolAbandoned, why))
		}
	}
	return drafts
}
