package testbrain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type object = map[string]any

type brain struct {
	quirks  []string
	started time.Time
	busy    atomic.Bool
	// inTurn is held for the length of a turn.
	inTurn sync.RWMutex
	// Each of these says that the thing has happened in this process.
	claimed, conflicted, aborted atomic.Bool
	served                       atomic.Int64
	mcp                          atomic.Pointer[toolClient]
	// leftover is an earlier turn that goes on when the next begins.
	leftover atomic.Pointer[agent]
	// hoard is what a brain has leaked.
	hoard []any
}

func (b *brain) is(quirk string) bool { return slices.Contains(b.quirks, quirk) }

// Serve runs a brain with these quirks, separated by commas, until it fails.
func Serve(quirks string) error {
	b := &brain{quirks: strings.Split(quirks, ","), started: time.Now()}
	b.busy.Store(b.is("busy-at-start"))
	host, port := "127.0.0.1", cmp.Or(os.Getenv("OC_BRAIN_PORT"), "8080")
	switch {
	case b.is("exits-at-start"):
		return errors.New("cannot find module 'express'")
	case b.is("own-port"):
		port = "0"
	case b.is("no-default-port"):
		port = cmp.Or(os.Getenv("OC_BRAIN_PORT"), "0")
	case b.is("all-interfaces"):
		host = "" // tests give this one a network namespace of its own
	case b.is("slow-start"):
		time.Sleep(600 * time.Millisecond)
	case b.is("key-in-log"):
		log.Println("environment:", os.Environ())
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	log.Println("listening on", listener.Addr())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", b.health)
	routes.HandleFunc("POST /turn", b.turn)
	return (&http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ConnState: b.connectionChanged}).Serve(listener)
}

// connectionChanged lets a brain exit once its turn's response is out.
func (b *brain) connectionChanged(_ net.Conn, state http.ConnState) {
	if b.is("one-turn") && state != http.StateNew && state != http.StateActive && b.served.Load() > 0 {
		time.AfterFunc(20*time.Millisecond, func() { os.Exit(0) })
	}
}

func (b *brain) health(w http.ResponseWriter, _ *http.Request) {
	if b.is("probe-waits") {
		b.inTurn.Lock()
		defer b.inTurn.Unlock()
	}
	status, body := http.StatusOK, object{"status": "ready", "contract_version": "1", "busy": b.busy.Load()}
	switch {
	case b.is("html-health"):
		fmt.Fprint(w, "<html><body>It works!</body></html>")
		return
	case b.is("one-turn") && b.served.Load() > 0:
		panic(http.ErrAbortHandler)
	case b.is("unavailable-at-first") && time.Since(b.started) < 200*time.Millisecond:
		status, body = http.StatusServiceUnavailable, object{"status": "starting"}
	case b.is("numeric-version"):
		body["contract_version"] = 1
	case b.is("busy-as-string"):
		body["busy"] = fmt.Sprint(body["busy"])
	case b.is("never-busy"):
		body["busy"] = false
	case b.is("extra-fields"):
		body["uptime"] = time.Since(b.started).Seconds()
	}
	reply(w, status, body)
}

func (b *brain) turn(w http.ResponseWriter, r *http.Request) {
	if !b.claim() {
		b.conflict(w)
		return
	}
	release := !b.is("stays-busy")
	defer func() {
		if b.is("idle-just-after-close") {
			time.AfterFunc(30*time.Millisecond, func() { b.busy.Store(false) })
		} else if release {
			b.busy.Store(false)
		}
	}()
	request, status, err := b.readRequest(r)
	if err != nil {
		release = release && !b.is("busy-after-refusal")
		reply(w, status, object{"error": object{"message": err.Error()}})
		return
	}
	b.busy.Store(true)
	b.inTurn.RLock()
	defer b.inTurn.RUnlock()
	defer b.served.Add(1)
	if !b.breakResponse(w, r) {
		err = b.serveTurn(w, r, request)
		release = release && (err == nil || r.Context().Err() != nil || !b.is("busy-after-error"))
	}
}

func (b *brain) claim() bool {
	switch {
	case b.is("claims-late"):
		return !b.busy.Load()
	case b.is("no-conflict"), b.is("busy-at-start") && !b.claimed.Swap(true):
		return true
	}
	return b.busy.CompareAndSwap(false, true)
}

func (b *brain) conflict(w http.ResponseWriter) {
	b.conflicted.Store(true)
	if b.is("conflict-clears-busy") {
		b.busy.Store(false)
	}
	reply(w, http.StatusConflict, object{"error": object{"type": "busy"}})
}

// serveTurn returns the turn's failure, which the stream has reported.
func (b *brain) serveTurn(w http.ResponseWriter, r *http.Request, request turnRequest) error {
	ctx := r.Context()
	if b.is("deaf-to-abort") || b.is("runs-on-after-abort") {
		ctx = context.WithoutCancel(ctx)
	}
	out := b.newStream(w)
	defer out.close(r.Context())
	a := &agent{brain: b, request: request, out: out, inputTokens: 1}
	finished := make(chan error, 1)
	go func() { finished <- a.run(ctx) }()
	var leave <-chan struct{}
	if b.is("runs-on-after-abort") {
		leave = r.Context().Done()
	}
	select {
	case <-leave:
		return nil
	case err := <-finished:
		if r.Context().Err() != nil {
			a.cancelled()
			if b.aborted.Store(true); b.is("dies-of-abort") {
				log.Fatal("AbortError: this operation was aborted") //nolint:gocritic // dying with the stream unclosed is the fault
			}
		}
		if out.done(a.asked, err); err == nil && b.is("saves-after-done") {
			time.Sleep(250 * time.Millisecond) // as a debounced write does
			_ = a.save()
		}
		if a.asked && b.is("runs-on-after-ask") {
			time.AfterFunc(100*time.Millisecond, a.goOn)
		} else if a.asked && b.is("wakes-in-next-turn") {
			b.leftover.Store(a)
		}
		if b.is("deferred-say") {
			time.AfterFunc(200*time.Millisecond, func() {
				if !b.busy.Load() {
					_, _ = a.tools.call(context.Background(), "say", object{"text": "Bye."})
				}
			})
		}
		return err
	}
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
