package inspector

import (
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
)

// This file shows what is stored as it is: a turn's records, the log, and one body whole.

const (
	shownRecords, shownRecordBytes = 200, 1 << 10
	shownLogLines                  = 1000
	// downloadBytes is the size from which a text is saved as a file, since a tab could freeze on it.
	downloadBytes = 2 << 20
)

type stepsView struct {
	Records []recordView
	// From is the seq that the page starts at, and Next that of the following page, or 0.
	From, Next int64
}

type recordView struct {
	trace.Record
	// Since counts from the turn's start.
	Since   time.Duration
	Start   string
	Cut     bool
	Problem error
}

// Phase is "model" or "tool" for a call and its answer.
func (r recordView) Phase() string {
	phase, _, _ := strings.Cut(r.Type, ".")
	return map[string]string{"model": phase, "tool": phase}[phase]
}

func stepsPane(v *visit) (any, error) {
	view := &stepsView{From: int64(v.number("from"))}
	span, traced, err := v.span()
	if !traced {
		return view, err
	}
	var began time.Time
	for record, err := range v.trace.Records(span) {
		if began.IsZero() {
			began = record.Time
		}
		if err == nil && record.Seq < view.From {
			continue
		}
		if len(view.Records) == shownRecords {
			view.Next = record.Seq
			break
		}
		var start []byte
		if err == nil && record.Type != trace.TypeModelRequest {
			start, err = v.trace.Start(record, shownRecordBytes)
		}
		shown := recordView{Record: record, Since: record.Time.Sub(began), Start: string(start), Problem: err}
		shown.Cut = start != nil && int64(len(start)) < record.Size()
		if shown.Cut {
			shown.Start = strings.ToValidUTF8(string(v.server.secrets.WholeEnd(start)), "") + "…"
		}
		view.Records = append(view.Records, shown)
	}
	return view, nil
}

type logView struct {
	Lines   []string
	LeftOut int
}

func logPane(v *visit) (any, error) {
	var view logView
	for line, err := range v.Session.Log() {
		if err != nil {
			return nil, err
		}
		view.Lines = append(view.Lines, line)
		if len(view.Lines) > shownLogLines {
			view.Lines, view.LeftOut = view.Lines[1:], view.LeftOut+1
		}
	}
	return view, nil
}

// raw serves a text that a page shows only the start of.
func (s *Server) raw(load func(r *http.Request, session *store.Reader, seq int64) (iter.Seq[string], int, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		session, err := s.openStored(r.Context(), r.PathValue("id"))
		if err != nil {
			s.refuse(w, http.StatusNotFound, err)
			return
		}
		defer session.Close()                                  // it is only read
		seq, _ := strconv.ParseInt(r.PathValue("seq"), 10, 64) // nothing has the seq 0
		pieces, size, err := load(r, session, seq)
		if err != nil {
			s.refuse(w, http.StatusNotFound, err)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if size >= downloadBytes {
			w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%d.txt"`, seq))
		}
		for piece := range s.secrets.Pieces(pieces) {
			if _, err := io.WriteString(w, s.mask(piece)); err != nil {
				return
			}
		}
	}
}

// rawEvent is the text of a message.
func rawEvent(r *http.Request, session *store.Reader, seq int64) (iter.Seq[string], int, error) {
	event, err := session.Event(r.Context(), seq)
	return contract.BodyOf[contract.LongMessage](event).Text.Pieces(), len(event.Body), err
}

// rawRecord is the JSON of a record of the trace.
func rawRecord(r *http.Request, session *store.Reader, seq int64) (iter.Seq[string], int, error) {
	from, err := trace.Read(session.Dir)
	if err != nil {
		return nil, 0, err
	}
	defer from.Close()
	turn, _ := strconv.Atoi(r.PathValue("turn")) // there is no turn 0 either
	span, _ := from.Span(turn)
	for record, err := range from.Records(span) {
		if err != nil || record.Seq != seq {
			continue
		}
		body, err := from.Body(record)
		return func(yield func(string) bool) {
			for piece := range contract.Raw(indented(body)).Pieces() {
				if !yield(string(piece)) {
					return
				}
			}
		}, len(body), err
	}
	return nil, 0, problem.New(problem.Local, "turn %d has no record %d", turn, seq)
}
