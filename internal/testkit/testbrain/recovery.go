package testbrain

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// This file has the quirks that show only after a fault at some point, or with time.

// whileLocked leaves its lock behind if the process is killed.
func (a *agent) whileLocked(locks bool, work func() error) error {
	if !locks {
		return work()
	}
	lock := filepath.Join(a.request.Config.StateDir, "lock")
	err := os.Mkdir(lock, 0o700)
	for err != nil && a.is("waits-for-lock") {
		time.Sleep(time.Second)
		err = os.Mkdir(lock, 0o700)
	}
	if err != nil {
		return err
	}
	defer os.Remove(lock)
	return work()
}

// refreshTools lists them again between the steps, as some frameworks do. That sets each point apart from the next.
func (a *agent) refreshTools(ctx context.Context, tearsJournal bool) error {
	if !a.is("refreshes-tools") {
		return nil
	}
	if saved, err := os.ReadFile(a.statePath()); err == nil && tearsJournal {
		_ = os.WriteFile(a.statePath(), saved[:len(saved)/2], 0o600)
		defer func() { _ = os.WriteFile(a.statePath(), saved, 0o600) }()
	}
	return a.tools.request(ctx, "tools/list", object{}, new(object))
}

// replyAborted is given what had come of the reply.
func (a *agent) replyAborted(body []byte) {
	switch {
	case len(body) == 0 && a.is("saves-unbegun-reply"):
		a.messages = append(a.messages, object{"role": "assistant", "content": []object{}})
	case len(body) > 0 && a.is("saves-opened-block"):
		a.messages = append(a.messages, object{"role": "assistant", "content": []object{{"type": "text", "text": ""}}})
	default:
		return
	}
	_ = a.save()
}

// call may wait for the result even after an abort, which is legal.
func (a *agent) call(ctx context.Context, id any, name string, arguments any) (string, error) {
	patient := a.is("drops-aborted-result") || a.is("doubles-late-result")
	callCtx := ctx
	if patient {
		callCtx = context.WithoutCancel(ctx)
	} else if a.is("impatient-with-tools") {
		var cancel context.CancelFunc
		callCtx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	text, err := a.tools.call(callCtx, name, arguments)
	if ctx.Err() == nil {
		return text, err
	}
	result := object{"type": "tool_result", "tool_use_id": id, "content": text}
	switch {
	case err == nil && a.is("doubles-late-result"):
		a.remember("user", []object{result, result})
		_ = a.save()
	case err != nil && a.is("drops-aborted-result"):
		_ = a.save()
	case a.is("leaves-child-on-cancel"):
		startChild()
	case a.is("goes-on-in-next-turn"):
		a.messages = a.messages[:a.turnStart+1]
		a.leftover.Store(a)
	}
	if patient {
		return "", errors.New("aborted")
	}
	return text, err
}

// cancelled follows a turn that was aborted.
func (a *agent) cancelled() {
	if a.is("second-cancel-wipes") && a.aborted.Load() || a.is("warm-cancel-wipes") && a.served.Load() > 0 && !a.aborted.Load() {
		_ = os.Remove(a.statePath())
	}
}

// age is called in each turn.
func (b *brain) age() {
	switch {
	case b.is("leaks-files"):
		file, _ := os.Open(os.DevNull)
		b.hoard = append(b.hoard, file)
	case b.is("leaks-memory"), b.is("fills-a-cache") && b.served.Load() < 30:
		b.hoard = append(b.hoard, bytes.Repeat([]byte("x"), 1<<20))
	case b.is("leaks-processes"), b.is("keeps-a-helper") && b.served.Load() == 0:
		startChild()
	case b.is("dies-of-age") && b.served.Load() == 50:
		os.Exit(1)
	}
}

// startChild leaves it to oc to end.
func startChild() { _ = exec.Command("sleep", "3600").Start() }

// deafTransport may pass an abort on only until the response has begun.
type deafTransport struct {
	http.RoundTripper
	deaf bool
}

func (t deafTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.deaf {
		ctx, cancel := context.WithCancel(context.WithoutCancel(request.Context()))
		defer context.AfterFunc(request.Context(), cancel)()
		request = request.WithContext(ctx)
	}
	return t.RoundTripper.RoundTrip(request)
}

func lastTurns(messages []object, turns int) []object {
	for i, message := range slices.Backward(messages) {
		if _, isInput := message["content"].(string); isInput {
			if turns--; turns == 0 {
				return messages[i:]
			}
		}
	}
	return messages
}
