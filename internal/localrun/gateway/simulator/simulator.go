// Package simulator is the scripted model: which requests it refuses, what it
// replies to the others, and how each API sends that.
package simulator

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// sideAnswer is for side requests. Claude's request for a title wants this shape.
const sideAnswer = `{"title":"Dry run"}`

// Manner is how strict and how awkward the model is. The zero value is a real provider's.
type Manner struct {
	// Lenient answers a request that breaks a rule, if it can be read.
	Lenient bool
	// Foreign and AnyModel are those of rules.Setting.
	Foreign, AnyModel bool
	Style             Style
}

// Model plays one script after another to one brain. It is safe for concurrent use.
type Model struct {
	script atomic.Pointer[Script]
	tools  toolNames
}

// New returns a model that answers with ClosingText.
func New(manner Manner) *Model {
	m := &Model{}
	m.Begin(Play(nil), manner)
	return m
}

// Begin starts a new script.
func (m *Model) Begin(respond Responder, manner Manner) {
	m.script.Store(&Script{respond: respond, manner: manner, tools: &m.tools})
}

// Script returns the current one. A request stays with the script that it arrived in.
func (m *Model) Script() *Script { return m.script.Load() }

// Script is the time for which one Responder answers: usually one attempt of a turn.
type Script struct {
	respond  Responder
	manner   Manner
	tools    *toolNames
	sawTools atomic.Bool
}

// IsMain tells the agent loop's requests from side requests, such as for a
// summary. Having no tools marks a side request only if the loop has some.
func (s *Script) IsMain(r wire.Request) bool {
	if r.Main && len(r.Tools) > 0 {
		s.sawTools.Store(true)
		return true
	}
	return r.Main && (r.Continues || !s.sawTools.Load())
}

// Check returns the first rule that r breaks, if any, and whether r is to be answered all the same.
func (s *Script) Check(r wire.Request, key string) (broken *rules.Refusal, answered bool) {
	broken = rules.Check(r, rules.Setting{Key: key, Foreign: s.manner.Foreign, AnyModel: s.manner.AnyModel})
	return broken, broken == nil || s.manner.Lenient
}

// Reply returns once the reply is due. It is not wanted if the brain gave up first.
func (s *Script) Reply(ctx context.Context, r wire.Request) (reply scenario.Reply, wanted bool) {
	reply = scenario.Reply{Text: sideAnswer}
	if r.Main {
		reply = s.respond(ctx, r)
	}
	var due <-chan time.Time
	if !reply.Hang {
		due = time.After(reply.Delay)
	}
	select {
	case <-due:
	case <-ctx.Done():
	}
	return reply, ctx.Err() == nil
}
