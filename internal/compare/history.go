package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

func (o *observer) historyLines(history []wire.Entry) (lines []string) {
	for _, entry := range history {
		if entry.Kind == wire.KindResult {
			entry.Text = withoutDurations(entry.Text)
		}
		lines = append(lines, o.linesOf(entry.Label()+": ", cmp.Or(entry.Text, "(no text)"))...)
	}
	return lines
}

// addRewriting tells how a request differs from the next one's account of it. With the turn's last history, that gives every earlier one.
func (o *observer) addRewriting(number int, sent, repeated []wire.Entry) {
	if slices.Equal(sent, repeated) {
		return
	}
	dropped, lacking := changed(o.historyLines(sent), o.historyLines(repeated))
	for _, line := range dropped {
		o.lines[History] = append(o.lines[History], fmt.Sprintf("dropped after request %d, %s", number, line))
	}
	for _, line := range lacking {
		o.lines[History] = append(o.lines[History], fmt.Sprintf("missing from request %d, %s", number, line))
	}
}

// withoutReply cuts a history ahead of the reply to the request before it.
func withoutReply(history []wire.Entry, reply trace.ModelReply) []wire.Entry {
	if len(reply.Entries()) == 0 {
		return history
	}
	fromModel := func(at int) bool {
		return slices.Contains([]string{wire.KindThinking, wire.KindAssistant, wire.KindCall}, history[at].Kind)
	}
	for at := range slices.Backward(history) {
		if fromModel(at) && (at == 0 || !fromModel(at-1)) {
			return history[:at]
		}
	}
	return history
}
