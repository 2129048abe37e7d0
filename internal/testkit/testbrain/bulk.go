package testbrain

import (
	"context"
	"io"
	"os"
	"strings"
)

// Two variables put oc's use of memory to the test. $STEPS names a file of lines
// that each turn streams first, and $FLOOD what a turn then does for ever.

// flood does one thing that differs from all before it, and goes on if it is refused.
func (a *agent) flood(ctx context.Context, what, unique string) {
	switch what {
	case "text":
		a.out.step(object{"type": "assistant", "message": object{"content": []object{{"type": "text", "text": "step " + unique}}}})
	case "no-event":
		a.out.step(object{"type": "system", "subtype": unique})
	case "say":
		_, _ = a.tools.call(ctx, "say", object{"text": strings.Repeat("word ", 2000) + unique})
	case "bash":
		_, _ = a.tools.call(ctx, "bash", object{"command": "seq 300; echo " + unique})
	case "model":
		a.messages = []object{{"role": "user", "content": unique}}
		_, _ = a.complete(ctx, a.tools.offered)
	case "warning":
		_, _ = a.tools.call(ctx, "ask", object{"text": "Go on?"})
		_, _ = a.tools.call(ctx, unique, object{})
	}
}

func (s *stream) copy(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = io.Copy(s.w, file)
	return err
}
