// Package phrase puts times, tokens and other programs' text into the words that the terminal and the inspector share.
package phrase

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/oc-runtime/oc/internal/contract"
)

// Duration writes d with the precision that a person cares about.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1ms"
	case d < time.Second:
		return d.Truncate(time.Millisecond).String()
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Milliseconds is Duration for a field whose name ends in _ms.
func Milliseconds(ms float64) string { return Duration(contract.FromMilliseconds(ms)) }

// Cut keeps the start of a long text, and says how long it was.
func Cut[T ~string | ~[]byte](text T, most int) string {
	if len(text) <= most {
		return string(text)
	}
	return fmt.Sprintf("%s… (%s)", strings.ToValidUTF8(string(text[:most]), ""), humanize.Bytes(uint64(len(text))))
}

// Start is Cut for a text whose size is given elsewhere.
func Start(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len("…")], "") + "…"
}

// ModelCall sums up a request and its answer.
func ModelCall(call contract.ModelCall) string {
	request := fmt.Sprintf("%s · %s sent", call.Model, humanize.Bytes(uint64(call.RequestBytes)))
	switch {
	case call.Status == 0:
		return request + " · abandoned after " + Milliseconds(call.DurationMS)
	case call.Status >= 300:
		return fmt.Sprintf("%s · HTTP %d after %s", request, call.Status, Milliseconds(call.DurationMS))
	}
	return fmt.Sprintf("%s · first token %s · %s", request, Milliseconds(call.FirstTokenMS), Usage(call.Usage, call.Scripted))
}

// Usage counts tokens, and gives their cost if that is known.
func Usage(usage contract.Usage, estimated bool) string {
	if !usage.Reported {
		return "usage not reported"
	}
	text := fmt.Sprintf("%s tokens (%s out)", humanize.Comma(usage.Tokens()), humanize.Comma(usage.Output))
	if usage.CostUSD != nil && *usage.CostUSD > 0 {
		text += fmt.Sprintf(" · $%.4f", *usage.CostUSD)
	}
	if estimated {
		text += ", estimated"
	}
	return text
}

// Total is Usage for a session.
func Total(total contract.TotalUsage) string {
	if total.HasGaps && total.Sum.Reported {
		return "at least " + Usage(total.Sum, total.Estimated)
	}
	return Usage(total.Sum, total.Estimated)
}

// Ending sums up a turn.
func Ending(turn contract.TurnCompleted) string {
	facts := []string{string(turn.YieldReason)}
	if turn.Attempts > 1 {
		facts = append(facts, fmt.Sprintf("%d attempts", turn.Attempts))
	}
	if turn.Attempts > 0 {
		facts = append(facts, Milliseconds(turn.DurationMS), Usage(turn.Usage, turn.Scripted))
	}
	return strings.Join(facts, " · ")
}

// Exit says how a command ended.
func Exit(exec contract.ExecCompleted) string {
	status := fmt.Sprintf("exit %d", exec.ExitCode)
	if exec.TimedOut {
		status += " (timed out)"
	}
	return status + " · " + Milliseconds(exec.DurationMS)
}

// Tokens is Total for a column: ~ marks an estimate, and + a sum with gaps.
func Tokens(total contract.TotalUsage) string {
	if !total.Sum.Reported {
		return "-"
	}
	tokens := humanize.Comma(total.Sum.Tokens())
	if total.Estimated {
		tokens = "~" + tokens
	}
	if total.HasGaps {
		tokens += "+"
	}
	return tokens
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
