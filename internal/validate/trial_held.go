package validate

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/brain"
)

// heldTrial holds a turn open, probes the brain, and sends it a second turn.
// After a tool call it holds the turn again, when steps are surely due.
type heldTrial struct {
	turn *turn
	// open means that the turn was running all through the probe and the second turn.
	open bool

	health    brain.Health
	healthErr error
	// slowProbe is the first failure of the probes that ran all along.
	slowProbe error
	second    *exchange
	// busyDropped means that the brain said it was busy before the second turn, and not after.
	busyDropped bool
	// stepsDue means that the model had answered once, and live that a step came before the end.
	stepsDue, live bool
}

func (t *heldTrial) stage(h *harness) {
	first, again := newHold(), newHold()
	t.turn = h.begin(h.holding(first, turnSpec{
		sent: "in which the model calls a tool, and takes its time", model: h.play(reply(h.newSampleCall().Reply), again.before(h.play())),
	}))
	if t.turn.harness == nil {
		return
	}
	stopProbing := t.probeAllAlong(h)
	if h.canHold() {
		t.open = h.await(first.reached.done, t.turn.ended, h.Timeout)
	} else {
		t.open = h.await(t.turn.answered, nil, h.Timeout) && !h.await(t.turn.ended, nil, quietWindow/10)
	}
	if t.open {
		t.interfere(h)
	}
	first.released.fire()
	if h.callsModel && h.await(again.reached.done, t.turn.ended, h.Timeout) {
		t.stepsDue, t.live = true, h.await(t.turn.stepped.done, t.turn.ended, contract.HealthTimeout)
	}
	again.released.fire()
	<-t.turn.ended
	stopProbing()
	t.turn.finish()
	if t.healthErr != nil || t.slowProbe != nil || t.stepsDue && !t.live {
		h.late.Store(true)
	}
}

func (t *heldTrial) interfere(h *harness) {
	t.health, t.healthErr = h.client.Health(h.ctx)
	body, _ := h.body(turnSpec{}, false)
	t.second = h.post(body)
	t.second.sent = "POST /turn, while another turn is held open"
	if !h.await(t.second.answered, nil, contract.CancelGrace) {
		h.late.Store(true)
		t.second.cancel(errors.New("the second turn was left waiting"))
	} else if t.second.status == http.StatusOK {
		t.second.abort()
	}
	<-t.second.ended
	if t.health.Busy {
		after, err := h.client.Health(h.ctx)
		t.busyDropped, t.healthErr = err == nil && !after.Busy, err
	}
	t.live = happened(t.turn.stepped.done)
	if !h.canHold() {
		// Nothing of oc's held the turn, so what was seen counts only if it clearly outlasted that.
		t.open = !h.await(t.turn.ended, nil, quietWindow/10)
	}
}

func (t *heldTrial) probeAllAlong(h *harness) (stop func()) {
	ctx, cancel := context.WithCancel(h.ctx)
	var prober sync.WaitGroup
	prober.Go(func() {
		for !h.await(ctx.Done(), nil, 50*time.Millisecond) && ctx.Err() == nil {
			if _, err := h.client.Health(ctx); err != nil && ctx.Err() == nil {
				t.slowProbe = err
				return
			}
		}
	})
	return func() {
		cancel()
		prober.Wait()
	}
}

// notOpen is the verdict of a check that needs the turn held, if it was not.
func (t *heldTrial) notOpen() *finding {
	switch {
	case t.open:
		return nil
	case t.turn.harness == nil:
		return skip("%v", t.turn.err)
	}
	return unheld()
}

// raceTrial sends the first halves of two turns, and then the rest of both.
type raceTrial struct {
	held  bool
	turns [2]*exchange
}

func (t *raceTrial) stage(h *harness) {
	if !h.canHold() {
		return
	}
	pause := newHold()
	running := h.begin(h.holding(pause, turnSpec{sent: "twice at once", send: func(body []byte) *exchange {
		var rests []func()
		other, _ := h.body(turnSpec{}, false)
		for i, body := range [][]byte{body, other} {
			x, rest := h.postInTwo(body, len(body)/2)
			t.turns[i], rests = x, append(rests, rest)
		}
		for _, rest := range rests {
			rest()
		}
		return t.turns[0]
	}}))
	if running.harness == nil {
		return
	}
	// One of the two should be refused while the other is held.
	select {
	case <-t.turns[0].ended:
	case <-t.turns[1].ended:
	case <-time.After(contract.HealthTimeout):
	}
	refused := happened(t.turns[0].ended) || happened(t.turns[1].ended)
	t.held = refused || h.await(pause.reached.done, running.ended, h.Timeout)
	pause.released.fire()
	<-t.turns[1].ended
	running.finish()
}

// postInTwo sends a body up to cut, and the rest when that is called. A probe
// in between gives the brain its chance to take the first part alone.
func (h *harness) postInTwo(body []byte, cut int) (x *exchange, rest func()) {
	reader, writer := io.Pipe()
	x = h.postFrom(reader, body)
	go func() {
		<-x.ended
		reader.Close()
	}()
	_, _ = writer.Write(body[:cut]) // a failure shows in the exchange
	_, _ = h.client.Health(h.ctx)   // only the round trip matters
	return x, func() {
		_, _ = writer.Write(body[cut:]) // a failure shows in the exchange
		writer.Close()
	}
}
