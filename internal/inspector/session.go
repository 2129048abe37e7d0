package inspector

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/problem"
)

// sessionPage is what all views of a session have: its conversation, beside a pane.
type sessionPage struct {
	*store.Reader
	Path string
	// Driven means that this inspector writes it, and Followed that another oc does.
	Driven, Followed bool
	// CanContinue means that the inspector could take it up.
	CanContinue bool
	Extent      store.Extent
	// Turns counts those in the trace too, which is all that some checks keep. Turn is the one that is looked at.
	Turns, Turn int
	// Pinned means that the address names that turn, and Home that it names the session alone.
	Pinned, Home bool
	Conversation conversation
}

// visit is a request for a pane.
type visit struct {
	*page
	server  *Server
	request *http.Request
	trace   *trace.Reader
}

func sessionPath(id string) string { return "/sessions/" + url.PathEscape(id) }

func turnPath(id string, turn int) string { return fmt.Sprint(sessionPath(id), "/turns/", turn) }

// TurnPath is the address of a turn.
func (p *sessionPage) TurnPath(turn int) string { return turnPath(p.ID, turn) }

func (p *sessionPage) callPath(turn int, callID string) string {
	return p.TurnPath(turn) + "/calls/" + url.PathEscape(callID)
}

// running reports whether the turn that is looked at is in flight.
func (p *sessionPage) running() bool { return (p.Driven || p.Followed) && p.Turn > p.Extent.Ended }

// unknownSession is the error for an ID that the store does not have, as opposed to one that it cannot read.
type unknownSession struct{ error }

func (e unknownSession) Unwrap() error { return e.error }

// openStored takes only what the store lists, so that no address names another folder.
func (s *Server) openStored(ctx context.Context, name string) (*store.Reader, error) {
	id, err := s.sessions.Resolve(ctx, name)
	if err != nil && name == store.Latest {
		return nil, err
	} else if err != nil {
		return nil, unknownSession{err}
	}
	return s.sessions.Read(ctx, id)
}

// pane serves a session with one view beside its conversation. What fails in one leaves the other standing.
func (s *Server) pane(view string, fill func(*visit) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		session, err := s.openStored(ctx, r.PathValue("id"))
		if errors.As(err, new(unknownSession)) {
			s.showProblem(w, r, http.StatusNotFound, "No such session",
				problem.New(problem.Local, "%w", err).Hint("it may have been removed; one that had no turn is not kept"))
			return
		} else if err != nil {
			s.showProblem(w, r, http.StatusOK, "This session cannot be read", err)
			return
		}
		defer session.Close() // it is only read
		session.MaxBody = store.MinMaxBody
		of := subject{session: session}
		if view == "turn" || view == "files" { // the bars grow, and a command writes
			of.clock = duringTurn
		}
		v := &visit{page: s.newPage(ctx, view, "sessions", session.Origin.Name, of), server: s, request: r}
		if v.trace, err = trace.Read(session.Dir); err == nil {
			defer v.trace.Close()
			err = v.describe(session)
		}
		if err != nil {
			s.showProblem(w, r, http.StatusOK, "This session cannot be read", err)
			return
		}
		v.Problem = v.chooseTurn()
		if v.Problem == nil {
			v.Content, v.Problem = fill(v)
		}
		v.Session.Conversation = v.converse()
		s.render(w, http.StatusOK, v.page)
	}
}

func (v *visit) describe(session *store.Reader) (err error) {
	p := &sessionPage{Reader: session, Path: sessionPath(session.ID), Driven: v.Desk.Drives(session.ID)}
	p.Followed, p.Home = !p.Driven && session.InUse(), v.View == "turn" && v.request.PathValue("turn") == ""
	if p.Extent, err = session.Extent(v.request.Context()); err != nil {
		return err
	}
	p.Turns = p.Extent.Ended
	if p.Extent.Open {
		p.Turns++
	} else if p.Extent.LastSeq == 0 {
		p.Turns = v.trace.Turns()
	}
	if p.Driven {
		v.Section = "session"
	} else if !p.Followed && p.Extent.LastSeq > 0 {
		p.CanContinue = v.Desk.Failure != nil
		if driver := v.Desk.Driver; driver != nil {
			p.CanContinue = driver.Build().Name == session.Origin.Name && driver.Build().SDK == session.Origin.SDK
		}
	}
	p.Turn, v.Session = p.Turns, p
	return nil
}

func (v *visit) chooseTurn() error {
	p, named := v.Session, v.request.PathValue("turn")
	if named == "" {
		return nil
	}
	turn, err := strconv.Atoi(named)
	if err != nil || turn < 1 || turn > p.Turns {
		return problem.New(problem.Local, "this session has no turn %s", named).Hint("it has %s", english.Plural(p.Turns, "turn", ""))
	}
	p.Turn, p.Pinned, v.Title = turn, true, fmt.Sprint("Turn ", turn, " · ", v.Title)
	return nil
}

// span is the part of the trace that the turn has. It is false for one that has only just begun.
func (v *visit) span() (trace.Span, bool, error) {
	span, traced := v.trace.Span(v.Session.Turn)
	if traced || v.Session.running() {
		return span, traced, nil
	}
	return span, false, problem.New(problem.Local, "turn %d has no trace, since an earlier oc ran it", v.Session.Turn).
		Hint("its conversation, the log and the files are all here, and the turns that you add are traced")
}

func (v *visit) query(name string) string { return v.request.URL.Query().Get(name) }

// number reads a place in a list from the address. What is no such number is the start.
func (v *visit) number(name string) int {
	number, _ := strconv.Atoi(v.query(name)) // see above
	return max(0, number)
}
