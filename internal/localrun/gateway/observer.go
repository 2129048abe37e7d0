package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

type (
	// API is a model API.
	API = wire.API
	// Request is what a brain asked of the model.
	Request = wire.Request
	// Refusal is a broken rule.
	Refusal = rules.Refusal
)

// The APIs that a brain can speak.
const (
	APIMessages  = wire.Messages
	APIResponses = wire.Responses
	APIChat      = wire.Chat
)

// Observer follows one model request, from the gateway's goroutines. Any field may be nil.
type Observer struct {
	// Began is called when it has been read.
	Began func(Request)
	// Hold follows Began, and may block until ctx ends. What it returns, unless that is nil,
	// is called once the brain has a part of the reply, and may block too.
	Hold func(ctx context.Context) (midway func())
	// Progress is called as the reply flows.
	Progress func()
	// Ended follows Began, before the brain has the reply's last bytes.
	Ended func(Call)
	// Refused is called if it breaks a rule, or cannot be read.
	Refused func(*Refusal)
	// TurnedAway takes the place of Began and Ended for one that no model is asked.
	TurnedAway func(Call)
}

// Call is a finished model request.
type Call struct {
	Request Request
	Reply   scenario.Reply
	ReplyID string
	// Status is 0 if the brain gave up before the reply was complete.
	Status               int
	FirstToken, Duration time.Duration
	Usage                contract.Usage
	// Failure is set for an error of the provider or the script.
	Failure *contract.Failure
	// Refused means that the request broke a rule, and got no reply of the script's.
	Refused bool
	// Broke is that rule, also if the request was answered all the same.
	Broke *Refusal
}

// After returns an observer that tells first and then o, which alone may hold. No other field is nil.
func (o Observer) After(first Observer) Observer {
	return Observer{
		Began: both(first.Began, o.Began), Hold: o.Hold, Ended: both(first.Ended, o.Ended),
		Refused: both(first.Refused, o.Refused), TurnedAway: both(first.TurnedAway, o.TurnedAway),
		Progress: func() {
			for _, progress := range []func(){first.Progress, o.Progress} {
				if progress != nil {
					progress()
				}
			}
		},
	}
}

func both[T any](first, second func(T)) func(T) {
	return func(value T) {
		for _, tell := range []func(T){first, second} {
			if tell != nil {
				tell(value)
			}
		}
	}
}

func (g *Gateway) observe() (o Observer) {
	if g.options.Observe != nil {
		o = g.options.Observe()
	}
	return o.After(Observer{})
}

// exchange is a Call in the making.
type exchange struct {
	Call
	observer Observer
	started  time.Time
	ended    bool
	// midway is nil unless the reply is to be held there.
	midway func()
}

func (o Observer) begin(ctx context.Context, request Request) *exchange {
	x := &exchange{Call: Call{Request: request}, observer: o, started: time.Now()}
	if o.Began(request); o.Hold != nil {
		x.midway = o.Hold(ctx)
	}
	return x
}

func (o Observer) turnAway(request Request, status int, message string) {
	x := exchange{Call: Call{Request: request, Refused: true}}
	x.fail(&wire.Fault{Status: status, Message: message})
	o.TurnedAway(x.Call)
}

// token notes that a piece of the model's output has come.
func (x *exchange) token() {
	if x.FirstToken == 0 {
		x.FirstToken = time.Since(x.started)
	}
}

// fail notes an error, and the reply that would stage it again.
func (x *exchange) fail(fault *wire.Fault) {
	x.Status, x.Failure = fault.Status, classify(fault)
	x.Reply = scenario.Reply{Error: fault.Status, Text: fault.Message}
}

// reject answers as the provider does to a request that breaks its rule.
func (x *exchange) reject(w http.ResponseWriter, refusal *Refusal) {
	x.Refused, x.Broke = true, refusal
	x.fail(&wire.Fault{Status: refusal.Status, Code: refusal.Code, Message: refusal.Message})
	x.end()
	writeRefusal(w, x.Request.API, refusal)
}

// end reports the call, the first time that it is called.
func (x *exchange) end() {
	if !x.ended {
		x.ended, x.Duration = true, time.Since(x.started)
		x.observer.Ended(x.Call)
	}
}
