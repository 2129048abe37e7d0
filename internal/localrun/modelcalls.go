package localrun

import (
	"strings"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/scenario"
)

// observeModel ties a request to the attempt that made it, whenever it ends. Between turns it concerns nobody's record.
func (s *Session) observeModel() gateway.Observer {
	var a *attempt
	if t := s.turn.Load(); t != nil {
		a = t.attempt.Load()
	}
	observer := gateway.Observer{Refused: func(refusal *gateway.Refusal) { s.modelRefused(a, refusal) }}
	if a != nil {
		call := &modelCall{attempt: a}
		observer.Began, observer.Hold, observer.Progress, observer.Ended = call.begin, call.holdModel, call.progress, call.end
	}
	return observer
}

// modelCall is a request that an attempt has made.
type modelCall struct {
	*attempt
	request gateway.Request
	// step counts the attempt's main requests from 1.
	step  int
	began time.Time
	ended sync.Once
}

func (c *modelCall) isCurrent() bool { return c.turn.attempt.Load() == c.attempt }

func (c *modelCall) begin(request gateway.Request) {
	c.request, c.began = request, time.Now()
	c.openCalls.Store(c, true)
	c.activity.enter(contract.PhaseModel, "")
	if request.Main && c.isCurrent() {
		c.step = c.snare.count(scenario.ModelAsked)
		c.holdAfterTool(0)
	}
}

func (c *modelCall) progress() { c.activity.progress() }

func (c *modelCall) end(call gateway.Call) { c.ended.Do(func() { c.record(call) }) }

func (c *modelCall) record(call gateway.Call) {
	defer c.openCalls.Delete(c)
	options := &c.session.options
	c.activity.leave(contract.PhaseModel)
	c.events.addCaused(c.events.draft(contract.EventModelCall, contract.LevelInternal, contract.ModelCall{
		Model: call.Request.Model, Attempt: c.number, Status: call.Status, RequestBytes: int64(len(call.Request.Body)), Usage: call.Usage, Scripted: options.Live == nil,
		FirstTokenMS: contract.Milliseconds(call.FirstToken), DurationMS: contract.Milliseconds(call.Duration),
	}))
	if call.Failure != nil {
		c.events.addCaused(c.events.draft(contract.EventModelError, contract.LevelInternal, call.Failure))
	}
	if call.Request.Main {
		c.countModelCall(call)
		c.answered(call)
	}
}

// endModelCalls logs those that outlast the turn as unanswered, since nothing can be added to it later.
func (t *turn) endModelCalls() {
	for key := range t.openCalls.Range {
		c := key.(*modelCall)
		c.end(gateway.Call{Request: c.request, Duration: time.Since(c.began)})
	}
}

func (a *attempt) countModelCall(call gateway.Call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastModelStatus, a.lastModelFailure = call.Status, call.Failure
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
