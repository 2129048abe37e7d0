package inspector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/phrase"
)

// A page has this many turns, and of a long turn only so many events at its start and at its end.
const shownTurns, headEvents, tailEvents = 20, 20, 100

// conversation is a stretch of a session's events, with oc's notes among them.
type conversation struct {
	Turns []turnRows
	// After follows the last turn.
	After []row
	// Earlier and Later are turns on the pages next to this one, or 0.
	Earlier, Later int
	// Model is scripted or live, by the last turn here that says.
	Model string
	// Asking means that the last turn ended with a question.
	Asking  bool
	Problem error
}

type turnRows struct {
	Number int
	// Before are the notes that precede the turn.
	Before, Rows []row
	// Ending is empty for a turn that has not ended.
	Ending    string
	Succeeded bool
}

// row is one thing that was said or done. Kind is its class in session.css.
type row struct {
	Kind, Text string
	// Output and Foot are a command's, or a failure's.
	Output, Foot string
	Failed       bool
	// More leads to what the row leaves out, which is a text and no page if Raw.
	More, MorePath string
	Raw            bool
}

func (v *visit) converse() (c conversation) {
	p := v.Session
	first, last := max(1, p.Turns-shownTurns+1), p.Turns
	if p.Turn < first && p.Turn > 0 {
		first = (p.Turn-1)/shownTurns*shownTurns + 1
		last = first + shownTurns - 1
		c.Later = last + 1
	}
	c.Earlier = first - 1
	excerpts, err := p.Excerpts(v.request.Context(), first, last, headEvents, tailEvents)
	teller := &teller{session: p, mask: v.server.mask, level: cmp.Or(v.server.options.Level, contract.LevelProgress)}
	c.Problem = err
	if p.Driven {
		// A failed build is at the top of the page.
		trouble := v.Desk.Driver.Build().Trouble
		teller.notes = slices.DeleteFunc(slices.Clone(v.Desk.Notes), func(n note) bool { return trouble != nil && n.Text == trouble.Error() })
	}
	for i, excerpt := range excerpts {
		if i == 0 && first > 1 {
			teller.notesBefore(slices.Concat(excerpt.Head, excerpt.Tail)[0].Seq - 1)
		}
		c.Turns = append(c.Turns, teller.tell(excerpt))
	}
	if c.Later == 0 {
		c.After, c.Asking = rowsOf(teller.notes), teller.ended == contract.YieldNeedsInput
	}
	if p.Driven {
		for _, turn := range v.Desk.Waiting {
			c.After = append(c.After, row{Kind: "user", Text: turn.Input, Foot: "queued"})
		}
	}
	// Before there was a trace, a turn did not say that it was scripted.
	if _, traced := v.trace.Span(last); traced || teller.model == scripted {
		c.Model = teller.model
	}
	return c
}

// teller turns events into rows.
type teller struct {
	session *sessionPage
	level   contract.Level
	notes   []note
	mask    func(string) string
	model   string
	ended   contract.YieldReason
	turn    turnRows
}

// notesBefore takes those that came before an event.
func (t *teller) notesBefore(seq int64) []row {
	count := 0
	for count < len(t.notes) && t.notes[count].before != 0 && t.notes[count].before <= seq {
		count++
	}
	due := t.notes[:count]
	t.notes = t.notes[count:]
	return rowsOf(due)
}

func rowsOf(notes []note) (rows []row) {
	for _, note := range notes {
		text, rest, _ := strings.Cut(note.Text, "\n")
		rows = append(rows, row{Kind: note.Kind, Text: text, Output: rest, Foot: note.Hint})
	}
	return rows
}

func (t *teller) tell(excerpt store.Excerpt) turnRows {
	t.turn, t.ended = turnRows{Number: excerpt.Number}, ""
	for i, event := range slices.Concat(excerpt.Head, excerpt.Tail) {
		if i == len(excerpt.Head) && excerpt.LeftOut > 0 {
			t.add(row{Kind: "notice", Text: humanize.Comma(excerpt.LeftOut) + " events are left out here.", More: "See every step", MorePath: t.session.TurnPath(excerpt.Number) + "/steps"})
		}
		if i == 0 {
			t.turn.Before = t.notesBefore(event.Seq)
		}
		t.add(t.notesBefore(event.Seq)...)
		t.event(event)
	}
	return t.turn
}

func (t *teller) add(rows ...row) { t.turn.Rows = append(t.turn.Rows, rows...) }

func (t *teller) event(event contract.Event) {
	t.noteModel(event)
	// An author wants to see these one level early.
	early := strings.HasPrefix(event.Type, "error.") || event.Type == contract.EventToolCall
	if !t.level.Includes(event.Level) && (t.level != contract.LevelProgress || !early) {
		return
	}
	switch event.Type {
	case contract.EventUserMessage, contract.EventAgentMessage:
		t.message(event)
	case contract.EventToolCall:
		t.add(callRow(contract.BodyOf[contract.ToolCall](event)))
	case contract.EventExecCompleted:
		exec := contract.BodyOf[contract.ExecCompleted](event)
		output := strings.Trim(strings.TrimRight(exec.Summary, "\n")+"\n"+exec.StderrSummary, "\n")
		t.endCall(contract.ToolCall{Tool: contract.ToolBash, ArgsSummary: exec.Command}, output, phrase.Exit(exec), exec.ExitCode != 0)
	case contract.EventToolFailed:
		call := contract.BodyOf[contract.ToolFailed](event)
		t.endCall(call.ToolCall, "", fmt.Sprintf("%s: %s", call.Code, call.Message), true)
	case contract.EventModelCall:
		t.add(row{Kind: "notice", Text: phrase.ModelCall(contract.BodyOf[contract.ModelCall](event))})
	case contract.EventRuntimeError, contract.EventModelError:
		t.failure(event)
	case contract.EventTurnCompleted:
		ending := contract.BodyOf[contract.TurnCompleted](event)
		t.turn.Ending, t.turn.Succeeded, t.ended = phrase.Ending(ending), ending.YieldReason.Succeeded(), ending.YieldReason
	}
}

func (t *teller) noteModel(event contract.Event) {
	// A turn that made no attempt never ran.
	if event.Type == contract.EventModelCall || event.Type == contract.EventTurnCompleted && contract.BodyOf[contract.TurnCompleted](event).Attempts > 0 {
		t.model = map[bool]string{true: scripted, false: live}[contract.BodyOf[contract.ModelCall](event).Scripted]
	}
}

func (t *teller) message(event contract.Event) {
	body := contract.BodyOf[struct {
		store.Abridged
		AwaitingInput bool `json:"awaiting_input"`
	}](event)
	said := row{Kind: "agent", Text: body.Text}
	switch {
	case event.Type == contract.EventUserMessage:
		said.Kind = "user"
	case body.AwaitingInput:
		said.Kind = "question"
	case event.Level != contract.LevelUser:
		said.Kind = "aside"
	}
	if size := max(body.Size, len(body.Text)); size > textBytes {
		said.Text, said.Raw = phrase.Start(t.mask(said.Text), textBytes), true
		said.More, said.MorePath = "All "+humanize.Bytes(uint64(size)), fmt.Sprint(t.session.Path, "/events/", event.Seq)
	}
	// A turn's last text is told again, as its result.
	if last := len(t.turn.Rows) - 1; said.Kind == "agent" && last >= 0 && t.turn.Rows[last].Kind == "aside" && t.turn.Rows[last].Text == said.Text {
		t.turn.Rows = t.turn.Rows[:last]
	}
	t.add(said)
}

func callRow(call contract.ToolCall) row {
	if call.Tool == contract.ToolBash {
		return row{Kind: "command", Text: call.ArgsSummary}
	}
	return row{Kind: "tool", Text: call.Tool + " " + call.ArgsSummary}
}

// endCall completes the last open row of a call, or adds one.
func (t *teller) endCall(call contract.ToolCall, output, foot string, failed bool) {
	open := callRow(call)
	ended := row{Kind: open.Kind, Text: open.Text, Output: output, Foot: foot, Failed: failed}
	for i, earlier := range slices.Backward(t.turn.Rows) {
		if earlier == open {
			t.turn.Rows[i] = ended
			return
		}
	}
	t.add(ended)
}

func (t *teller) failure(event contract.Event) {
	failure := contract.BodyOf[contract.Failure](event)
	text, rest, _ := strings.Cut(t.mask(failure.Message), "\n")
	failed := row{Kind: "failure", Text: failure.Code + ": " + text, Output: rest}
	// Each attempt tends to fail as the one before did, but for an ID at the end.
	const telling = 80
	if slices.ContainsFunc(t.turn.Rows, func(r row) bool { return phrase.Start(r.Text, telling) == phrase.Start(failed.Text, telling) }) {
		failed = row{Kind: "notice", Text: failure.Code + ", as before"}
	}
	if event.Type == contract.EventModelError {
		failed.More, failed.MorePath = "See the request", fmt.Sprint(t.session.TurnPath(t.turn.Number), "?failed=", event.Time.UnixMilli())
	}
	t.add(failed)
}
