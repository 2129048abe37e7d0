package simulator

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Hold lets a person play the model: while it is on, each main request waits for their reply.
// It is safe for concurrent use. The zero value is off, and so is a nil Hold.
type Hold struct {
	mu      sync.Mutex
	on      bool
	last    int
	waiting []*Held
}

// Held is a request that waits.
type Held struct {
	// ID keeps a reply from going to a later request than the one that it was written for.
	ID      int
	Request wire.Request

	scripted scenario.Reply
	reply    chan scenario.Reply
}

// Around returns a responder that holds the script's requests. The script keeps its place, whoever answers.
func (h *Hold) Around(script Responder) Responder {
	if h == nil {
		return script
	}
	return func(ctx context.Context, r wire.Request) scenario.Reply {
		held := &Held{Request: r, scripted: script(ctx, r), reply: make(chan scenario.Reply, 1)}
		if !h.add(held) {
			return held.scripted
		}
		select {
		case reply := <-held.reply:
			return reply
		case <-ctx.Done():
			h.take(held.ID)
			return held.scripted
		}
	}
}

func (h *Hold) add(held *Held) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.on {
		h.last++
		held.ID, h.waiting = h.last, append(h.waiting, held)
	}
	return h.on
}

func (h *Hold) take(id int) *Held {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.waiting, func(held *Held) bool { return held.ID == id })
	if i < 0 {
		return nil
	}
	held := h.waiting[i]
	h.waiting = slices.Delete(h.waiting, i, i+1)
	return held
}

// Set turns the hold on or off. Off, it leaves the requests that wait to the script.
func (h *Hold) Set(on bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.on = on
	if on {
		return
	}
	for _, held := range h.waiting {
		held.reply <- held.scripted
	}
	h.waiting = nil
}

// State says whether the hold is on, and gives the request that has waited longest, if there is one.
func (h *Hold) State() (on bool, first *Held) {
	if h == nil {
		return false, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.waiting) > 0 {
		first = h.waiting[0]
	}
	return h.on, first
}

// Answer gives a request its reply, or with nil, the script's. It reports whether the request was still waiting.
func (h *Hold) Answer(id int, reply *scenario.Reply) bool {
	held := h.take(id)
	if held != nil {
		held.reply <- *cmp.Or(reply, &held.scripted)
	}
	return held != nil
}
