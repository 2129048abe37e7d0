package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/relay"
	"github.com/oc-runtime/oc/internal/localrun/gateway/sse"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// Caps on what a provider sends.
const (
	// MaxReplyBytes is for a reply that is not a stream, and for each line of one that is.
	MaxReplyBytes  = 32 << 20
	MaxStreamBytes = 256 << 20
)

// delivery takes a provider's response to the brain, with the key masked.
type delivery struct {
	*exchange
	w     http.ResponseWriter
	brain context.Context
	live  *Live
	warn  func(string)
	reply wire.Reply
	// streaming means that the provider has begun a stream, and dropped that this ended with no last event.
	streaming, dropped bool
}

func (d *delivery) deliver(response *http.Response) {
	switch status, encoding := response.StatusCode, response.Header.Get("Content-Encoding"); {
	case status >= 300 && status < 400:
		d.refuse(http.StatusBadRequest, fmt.Sprintf("%s redirects to %q, and a key never follows a redirect; if you trust that address, pass it as --provider-url",
			d.live, response.Header.Get("Location")))
	case encoding != "" && encoding != "identity":
		d.refuse(http.StatusBadGateway, fmt.Sprintf("%s answered in the encoding %q, which was not asked for", d.live, encoding))
	case status < 300 && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		d.copyHeader(response.Header)
		d.stream(http.MaxBytesReader(nil, response.Body, MaxStreamBytes))
	default:
		d.whole(response)
	}
}

func (d *delivery) whole(response *http.Response) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, MaxReplyBytes))
	if err != nil {
		d.refuse(http.StatusBadGateway, d.brokeOff(err))
		return
	}
	d.observer.Progress()
	d.holdMidway()
	body = d.live.Secret().JSON(body)
	failed := response.StatusCode >= 400
	if failed {
		d.reply.Fault = wire.ReadFault(response.StatusCode, body)
		d.reply.Fault.NamesWait = response.Header.Get("Retry-After") != ""
	} else if d.reply.Whole(body); !d.reply.Done {
		d.refuse(http.StatusBadGateway, fmt.Sprintf("%s sent no %s reply, so check --provider-url; it sent %.200q", d.live, d.reply.API, body))
		return
	}
	d.copyHeader(response.Header)
	if d.reply.Fault == nil {
		d.token()
	}
	d.conclude()
	// Chat Completions and Responses have the same errors, so the relay passes them on as well.
	if d.reply.Relayed && !failed {
		relay.NewAnswer(d.w, d.Request).Finish(&d.reply)
		return
	}
	d.w.WriteHeader(response.StatusCode)
	wire.Send(d.w, body)
}

func (d *delivery) stream(body io.Reader) {
	d.streaming = true
	var translated *relay.Answer
	if d.reply.Relayed {
		translated = relay.NewAnswer(d.w, d.Request)
	}
	err := d.pump(body, func(event sse.Event, delta wire.Delta) {
		if translated == nil {
			wire.Send(d.w, event.Bytes())
		} else if translated.Add(delta); d.reply.Done {
			translated.Finish(&d.reply)
		}
	})
	if d.reply.Done {
		return
	}
	d.abortIfAbandoned()
	// Not every Chat Completions server sends [DONE] after its finish_reason.
	if d.dropped = d.reply.Finish == ""; d.dropped {
		d.reply.Fault = &wire.Fault{Status: http.StatusBadGateway, Message: d.brokeOff(err)}
	}
	d.conclude()
	if translated != nil {
		translated.Finish(&d.reply)
	} else if d.reply.Fault != nil {
		panic(http.ErrAbortHandler)
	}
}

// pump sends each event on at once, and returns why the stream ended. It reads
// past the reply's last event, so that the connection can be used again.
func (d *delivery) pump(body io.Reader, send func(sse.Event, wire.Delta)) error {
	flusher := http.NewResponseController(d.w)
	for event, err := range sse.Mask(sse.Read(body, MaxReplyBytes), d.live.Secret()) {
		if err != nil {
			return err
		}
		ended := d.reply.Done
		if ended && d.reply.Relayed {
			continue
		}
		d.observer.Progress()
		delta := d.reply.Event(event.Data)
		if delta.Output {
			d.token()
		}
		if d.reply.Done && !ended {
			d.holdMidway()
			d.conclude()
		}
		send(event, delta)
		if d.Request.Stream {
			_ = flusher.Flush() // a brain that has hung up also cancels the body that is read here
		}
	}
	return io.ErrUnexpectedEOF
}

// holdMidway comes before the brain has the reply's end.
func (d *delivery) holdMidway() {
	if d.midway != nil {
		d.midway()
		d.abortIfAbandoned()
	}
}

// conclude reports the call.
func (d *delivery) conclude() {
	d.Usage, d.ReplyID = d.reply.Usage, d.reply.ID
	if d.reply.Fault != nil {
		d.fail(d.reply.Fault)
		if d.streaming {
			d.Reply = cutScript(d.reply.Answer(), d.Reply, d.dropped)
		} else {
			d.Reply.RetryAfter = retryAfter(d.w.Header())
		}
	} else {
		d.Status, d.Reply = http.StatusOK, scriptFor(d.reply.Answer())
		if d.reply.Unread != nil {
			d.warn(d.live.Secret().String(fmt.Sprintf("cannot read all of a reply from %s, so its usage or a recording of it may be incomplete: %v", d.live, d.reply.Unread)))
		}
	}
	d.end()
}

// refuse fails the request with an error of the gateway's own.
func (d *delivery) refuse(status int, message string) {
	d.abortIfAbandoned()
	message = d.live.Secret().String(message)
	d.fail(&wire.Fault{Status: status, Message: message})
	d.end()
	failFast(d.w, d.Request.API, status, message)
}

// abortIfAbandoned keeps the brain's own cancel from counting as the provider's failure.
func (d *delivery) abortIfAbandoned() {
	if d.brain.Err() != nil {
		d.Usage = d.reply.Usage
		panic(http.ErrAbortHandler)
	}
}

func (d *delivery) brokeOff(err error) string {
	return d.live.Secret().String(fmt.Sprintf("the reply from %s broke off: %v", d.live, err))
}

func (d *delivery) copyHeader(header http.Header) {
	for name, values := range header {
		if slices.Contains([]string{"Connection", "Content-Length", "Keep-Alive", "Set-Cookie", "Trailer", "Alt-Svc"}, name) {
			continue
		}
		for _, value := range values {
			d.w.Header().Add(name, d.live.Secret().String(value))
		}
	}
}
