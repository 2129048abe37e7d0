package gateway

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
)

// play lets the simulator answer in a provider's place.
func (g *Gateway) play(ctx context.Context, w http.ResponseWriter, x *exchange, script *simulator.Script) {
	refusal, answered := script.Check(x.Request, g.placeholder)
	if x.Broke = refusal; refusal != nil {
		x.observer.Refused(refusal)
	}
	if !answered {
		x.reject(w, refusal)
		return
	}
	reply, wanted := script.Reply(ctx, x.Request)
	if !wanted {
		panic(http.ErrAbortHandler)
	}
	if reply.Error != 0 {
		message := cmp.Or(reply.Text, fmt.Sprintf("the scripted model failed with status %d", reply.Error))
		x.fail(&wire.Fault{Status: reply.Error, Message: message})
		x.Reply = reply
		x.end()
		writeFailure(w, x.Request.API, reply.Error, message, reply.RetryAfter)
		return
	}
	if x.midway != nil {
		reply.Cut = scenario.CutDrop
		x.Reply = reply
		defer x.midway() // which keeps the connection open, after Write has panicked
		script.Answer(x.Request, reply).Write(w)
	}
	answer := script.Answer(x.Request, reply)
	if answer.Fault != nil {
		x.fail(answer.Fault)
	} else {
		x.Status, x.Usage = http.StatusOK, answer.Usage
	}
	x.Reply, x.ReplyID = reply, answer.ID()
	x.token()
	x.observer.Progress()
	x.end()
	answer.Write(w)
}

func writeRefusal(w http.ResponseWriter, api API, refusal *Refusal) {
	w.Header().Set("X-Should-Retry", "false")
	wire.WriteJSON(w, refusal.Status, refusal.Body(api))
}

// writeFailure lets the client try again only if the script says so.
func writeFailure(w http.ResponseWriter, api API, status int, message string, wait *time.Duration) {
	if wait == nil {
		failFast(w, api, status, message)
		return
	}
	if *wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		w.Header().Set("Retry-After-Ms", strconv.FormatInt(wait.Milliseconds(), 10))
	}
	wire.WriteError(w, api, status, message)
}
