package localrun

import (
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
)

// currentAttempt is nil between turns, when a model call concerns nobody's record.
func (s *Session) currentAttempt() *attempt {
	if t := s.turn.Load(); t != nil {
		return t.attempt.Load()
	}
	return nil
}

func (s *Session) modelBegan(request gateway.Request) {
	a := s.currentAttempt()
	if a == nil {
		return
	}
	a.activity.enter(contract.PhaseModel, "")
	if request.Main {
		a.injectFault(0)
	}
}

func (s *Session) modelProgress() {
	if a := s.currentAttempt(); a != nil {
		a.activity.progress()
	}
}

func (s *Session) modelEnded(call gateway.Call) {
	a := s.currentAttempt()
	if a == nil {
		return
	}
	a.activity.leave(contract.PhaseModel)
	a.events.addCaused(a.events.draft(contract.EventModelCall, contract.LevelInternal, contract.ModelCall{
		Model: call.Request.Model, Status: call.Status, RequestBytes: int64(len(call.Request.Body)), Usage: call.Usage, Scripted: s.options.Live == nil,
		FirstTokenMS: contract.Milliseconds(call.FirstToken), DurationMS: contract.Milliseconds(call.Duration),
	}))
	if call.Failure != nil {
		a.events.addCaused(a.events.draft(contract.EventModelError, contract.LevelInternal, call.Failure))
	}
	if call.Request.Main {
		a.countModelCall(call)
	}
	if s.options.OnModelCall != nil {
		s.options.OnModelCall(call)
	}
}

func (a *attempt) countModelCall(call gateway.Call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastModelStatus = call.Status
	if !call.Refused {
		a.refusedFor = nil
	}
	if call.Failure != nil || call.Status == 0 {
		return
	}
	config := a.session.options.Config
	// A live reply has been flowing for a while, so its text may be in the stream already.
	scripted := a.session.options.Live == nil
	if scripted && a.textDue == nil && config.SDK != contract.SDKCustom && strings.TrimSpace(call.Reply.Text) != "" && len(call.Reply.ToolCalls()) > 0 {
		a.textDue = make(chan struct{})
	}
	// SDKs count steps in different ways, so a little more is no sign of a missing cap.
	const leeway = 2
	if a.modelCalls++; a.modelCalls == config.Agent.MaxTurns+leeway+1 {
		a.session.warnf("the brain has taken %d model steps, past config.max_turns (%d); it must end the stream at that cap", a.modelCalls, config.Agent.MaxTurns)
	}
}
