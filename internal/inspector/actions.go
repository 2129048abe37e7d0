package inspector

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// maxFormBytes bounds what a page sends at once.
const maxFormBytes = 16 << 20

// outcome answers a form. The page goes to Location, if there is one. After a Problem it keeps what was typed.
type outcome struct {
	Location string `json:"location,omitempty"`
	Problem  string `json:"problem,omitempty"`
	Hint     string `json:"hint,omitempty"`
}

func (s *Server) action(do func(*http.Request) (location string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		var result outcome
		err := r.ParseForm()
		if errors.As(err, new(*http.MaxBytesError)) {
			err = problem.New(problem.Local, "a form takes at most %d MB", maxFormBytes>>20).Hint("give the agent large input as a file, with --workspace")
		} else if err == nil {
			result.Location, err = do(r)
		}
		if err != nil {
			result = outcome{Problem: phrase.Safe(s.mask(err.Error())), Hint: problem.HintOf(err)}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // the page has gone
	}
}

// drive is for what only the session on the desk takes. Another tab may have put another there.
func (s *Server) drive(do func(*http.Request, *dev.Driver) error) http.HandlerFunc {
	return s.action(func(r *http.Request) (string, error) {
		state, id := s.desk.look(), r.PathValue("id")
		if !state.Drives(id) {
			return "", problem.New(problem.Conflict, "this inspector is not running session %s, so it is read-only", id).Hint("Session, at the top, leads to the one that it runs")
		}
		location := ""
		if r.PostForm.Has("follow") {
			location = sessionPath(id)
		}
		return location, do(r, state.Driver)
	})
}

func (s *Server) openSession(r *http.Request) (string, error) {
	return "/", s.desk.reopen(r.PostFormValue("session"), r.PostForm.Has("retry"))
}

// typed reads a text area, whose lines a browser may end with CRLF.
func typed(r *http.Request, name string) string {
	return strings.ReplaceAll(r.PostFormValue(name), "\r\n", "\n")
}

func (s *Server) send(r *http.Request, driver *dev.Driver) error {
	turn := scenario.Turn{Input: cmp.Or(r.PostFormValue("example"), typed(r, "message"))}
	if strings.TrimSpace(turn.Input) == "" {
		return problem.New(problem.Local, "the message is empty").Hint("type something for the agent")
	}
	if kind := scenario.FaultKind(r.PostFormValue("fault")); kind != "" {
		turn.Fault = &scenario.Fault{Kind: kind, At: scenario.Point(r.PostFormValue("at"))}
		if stage, _ := turn.Fault.At.Split(); stage == "" || !slices.Contains(scenario.FaultKinds(), kind) {
			return problem.New(problem.Local, "there is no fault %s", turn.Fault.Strikes()[0]).Hint("choose one from the lists")
		}
	}
	s.desk.send(driver, turn)
	return nil
}

func (s *Server) control(r *http.Request, driver *dev.Driver) error {
	verb := r.PostFormValue("do")
	// These may wait in the driver's queue.
	if queued := map[string]func() error{"crash": driver.Crash, "lose-box": driver.LoseBox, "restart": driver.Restart}[verb]; queued != nil {
		if _, inTurn := driver.Status(); inTurn && verb == "restart" {
			s.desk.note(feed.Notice("the brain restarts once this turn has ended"))
		}
		s.tasks.start(func() { s.desk.report(queued()) })
		return nil
	}
	switch {
	case verb == "cancel":
		driver.Cancel()
	case verb == "hold" && s.options.Dev.Live != nil:
		return problem.New(problem.Local, "a live model answers for itself").Hint("to play the model, start without --live")
	case verb == "hold", verb == "release":
		driver.Hold().Set(verb == "hold")
	default:
		return problem.New(problem.Local, "there is no action %.50q", verb)
	}
	return nil
}
