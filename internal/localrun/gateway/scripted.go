package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// play lets the simulator answer in a provider's place.
func play(ctx context.Context, w http.ResponseWriter, x *exchange, script *simulator.Script) {
	var wanted bool
	if x.Reply, wanted = script.Reply(ctx, x.Request); !wanted {
		panic(http.ErrAbortHandler)
	}
	if status := x.Reply.Error; status != 0 {
		message := cmp.Or(x.Reply.Text, fmt.Sprintf("the scripted model failed with status %d", status))
		x.Status, x.Failure = status, classify(&wire.Fault{Status: status, Message: message})
		x.end()
		failFast(w, x.Request.API, status, message)
		return
	}
	answer := script.Answer(x.Request, x.Reply)
	x.Status, x.Usage = http.StatusOK, answer.Usage
	x.token()
	x.observer.Progress()
	x.end()
	simulator.WriteAnswer(w, x.Request, answer)
}
