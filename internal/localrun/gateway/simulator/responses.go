package simulator

import (
	"net/http"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func writeResponse(w http.ResponseWriter, r wire.Request, answer wire.Answer) {
	out := wire.NewResponseWriter(w, r)
	out.Text(answer.Text)
	for _, call := range answer.Calls {
		out.Call(call)
	}
	out.Complete(answer.Usage)
}
