package validate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/translate"
)

// A scripted turn is tiny, so a stream past either of these is a flood.
const (
	maxStreamLines = 100_000
	maxStreamBytes = 2 * contract.MaxLineBytes
)

var (
	errFlood    = fmt.Errorf("the stream went past %d lines or %d MB", maxStreamLines, maxStreamBytes>>20)
	errLeftOpen = fmt.Errorf("the response was still open %s after done", contract.CancelGrace)
	errAborted  = errors.New("oc aborted the request")
)

// exchange is one POST /turn. Its fields may be read once ended is closed.
type exchange struct {
	sent string
	// answered is closed at the response's status, or when none can come any more.
	answered, ended chan struct{}
	cancel          context.CancelCauseFunc

	// status may be read once answered is closed. It is 0 if there was no response.
	status int
	// refusal is the start of a body that came with a status other than 200.
	refusal []byte
	// err is why the response did not come to its own end, and hungUp whether oc ended it.
	err    error
	hungUp bool
	stream
}

// unsent is an exchange that could not begin.
func unsent(sent string, err error) *exchange {
	over := make(chan struct{})
	close(over)
	return &exchange{sent: "POST /turn, " + sent, answered: over, ended: over, cancel: func(error) {}, err: err, stream: stream{stepped: newSignal()}}
}

// post sends a body, and reads the response in the background, for at most the run's timeout.
func (h *harness) post(body []byte) *exchange { return h.postFrom(bytes.NewReader(body), body) }

// postFrom is post for a body that comes from a reader, at that one's pace.
func (h *harness) postFrom(reader io.Reader, body []byte) *exchange {
	h.trace.TurnRequest(body)
	x := &exchange{answered: make(chan struct{}), ended: make(chan struct{})}
	x.stream = stream{stepped: newSignal(), trace: h.trace, secrets: h.rig.Secrets, key: []byte(h.rig.Gateway.Placeholder()), translator: translate.New(h.Config.SDK, &translate.Totals{})}
	ctx, cancel := context.WithCancelCause(h.ctx)
	x.cancel = cancel
	timer := time.AfterFunc(h.Timeout, func() { cancel(fmt.Errorf("the turn was still running after %s (--timeout)", h.Timeout)) })
	grace := contract.CancelGrace
	if h.leavesOpen {
		grace = 0
	}
	client, markAnswered := h.client, sync.OnceFunc(func() { close(x.answered) })
	go func() {
		defer close(x.ended)
		defer markAnswered()
		defer cancel(nil)
		defer timer.Stop()
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, client.URL()+"/turn", reader)
		if err == nil {
			request.ContentLength = int64(len(body))
			request.Header.Set("Content-Type", "application/json")
			err = x.converse(request, client.Do, markAnswered, grace)
		}
		if err == nil {
			return
		}
		if x.err, x.hungUp = context.Cause(ctx), ctx.Err() != nil; !x.hungUp {
			if x.err = h.death(); x.err == nil {
				x.err = fmt.Errorf("the connection broke: %w%s", err, h.logTail())
			}
		}
		h.trace.Notef("the response did not come to its end: %v", err)
	}()
	return x
}

// converse reads the response, and hangs up if that is still open for grace after done.
func (x *exchange) converse(request *http.Request, do func(*http.Request) (*http.Response, error), markAnswered func(), grace time.Duration) error {
	response, err := do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	x.status = response.StatusCode
	markAnswered()
	if x.status != http.StatusOK {
		defer time.AfterFunc(contract.HealthTimeout, x.abort).Stop()
		x.refusal, _ = io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status is the answer, and this only explains it
		x.trace.Notef("the brain answered %d: %s", x.status, x.refusal)
		return nil
	}

	if err := contract.CheckEncoding(response.Header); err != nil {
		x.notJSON = err.Error()
		x.cancel(err)
		return err
	}
	limited := &io.LimitedReader{R: response.Body, N: maxStreamBytes}
	lines := contract.NewStreamReader(limited)
	linger := time.AfterFunc(maxDuration, func() { x.cancel(errLeftOpen) })
	defer linger.Stop()
	for {
		line, err := lines.Next()
		if errors.As(err, new(*contract.LineTooLongError)) {
			x.notJSON = err.Error()
			x.cancel(err)
		}
		switch {
		case limited.N == 0 || line.Number > maxStreamLines:
			x.cancel(errFlood)
			return errFlood
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		hadDone := x.done != nil
		if x.take(line); x.done != nil && !hadDone {
			linger.Reset(grace)
		}
	}
}

// maxDuration stands for a timer that has not been started.
const maxDuration = time.Duration(1<<63 - 1)

// abort hangs up, as the platform does to cancel a turn.
func (x *exchange) abort() {
	x.cancel(errAborted)
}

// answer describes what came back instead of a stream or a refusal that was expected.
func (x *exchange) answer(expected string) *finding {
	switch {
	case errors.Is(x.err, errWedged):
		return skip("%v", x.err)
	case x.status == 0:
		return breach(x.sent, expected, "no response: %v", x.err)
	case x.status == http.StatusOK:
		return breach(x.sent, expected, "200 OK, and a stream")
	}
	return breach(x.sent, expected, "%d %s: %s", x.status, http.StatusText(x.status), excerpt(x.refusal))
}

// withoutDone is nil if the answer was a stream with a done line.
func (x *exchange) withoutDone(expected string) *finding {
	switch {
	case x.status != http.StatusOK:
		return x.answer(expected)
	case x.done != nil:
		return nil
	case x.err != nil:
		return breach(x.sent, expected, "no done line (steps: %d): %v", x.steps, x.err)
	}
	return breach(x.sent, expected, "the stream ended with no done line; its last line is %s", excerpt(x.lastLine))
}
