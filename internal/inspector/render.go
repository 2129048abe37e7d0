package inspector

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
)

//go:embed static
var static embed.FS

//go:embed templates
var templates embed.FS

// A page shows this much of a text: on one line, among others, and where it is the subject.
const lineBytes, textBytes, longTextBytes = 160, 4 << 10, 256 << 10

// page is what the layout is given.
type page struct {
	// View names the template, and Section the part of the top bar that it is under.
	View, Section, Title string
	Stamp, Stream        string
	Desk                 deskState
	// Session is nil outside one.
	Session *sessionPage
	// Content is the view's own, unless there is a Problem.
	Content any
	Problem error
}

const scripted, live = "scripted", "live"

// Model is who answers in what the page shows. It is empty for a session that does not say.
func (p *page) Model() string {
	switch {
	case p.View == "checks", p.Session != nil && p.Session.KeptFor != "":
		return scripted
	case p.Session != nil && !p.Session.Driven:
		return p.Session.Conversation.Model
	case p.Desk.Live:
		return live
	}
	return scripted
}

func (s *Server) newPage(ctx context.Context, view, section, title string, of subject) *page {
	return &page{View: view, Section: section, Title: title, Stamp: s.stamp(ctx, of), Stream: of.stream(), Desk: s.desk.look()}
}

// parseTemplates gives each view the layout and the shared parts.
func (s *Server) parseTemplates() (map[string]*template.Template, error) {
	shared, err := template.New("layout.html").Funcs(s.functions()).ParseFS(templates, "templates/*.html")
	if err != nil {
		return nil, err
	}
	files, err := fs.Glob(templates, "templates/views/*.html")
	if err != nil {
		return nil, err
	}
	views := map[string]*template.Template{}
	for _, file := range files {
		view, err := template.Must(shared.Clone()).ParseFS(templates, file)
		if err != nil {
			return nil, err
		}
		views[strings.TrimSuffix(path.Base(file), ".html")] = view
	}
	return views, nil
}

// functions has line, text and long, through one of which goes every text that is not the inspector's own.
func (s *Server) functions() template.FuncMap {
	shown := func(most int) func(any) string {
		return func(value any) string { return phrase.Safe(phrase.Cut(s.mask(fmt.Sprint(value)), most)) }
	}
	return template.FuncMap{
		"line": shown(lineBytes), "text": shown(textBytes), "long": shown(longTextBytes),
		"json":      func(value []byte) string { return string(indented(value)) },
		"mask":      s.mask,
		"spans":     codeSpans,
		"hint":      problem.HintOf,
		"ago":       humanize.Time,
		"comma":     humanize.Comma,
		"bytes":     func(size int64) string { return humanize.Bytes(uint64(size)) },
		"plural":    func(count int, noun string) string { return english.Plural(count, noun, "") },
		"ms":        phrase.Milliseconds,
		"duration":  phrase.Duration,
		"tokens":    phrase.Tokens,
		"tools":     contract.Tools,
		"arguments": contract.ToolArguments,
		"add":       func(a, b int) int { return a + b },
	}
}

// mask also finds the start of a key: a session cuts its summaries short, and knows only the key that it uses.
func (s *Server) mask(text string) string {
	text = s.secrets.String(text)
	for _, key := range s.keys {
		text = key.Starts(text)
	}
	return text
}

// span is a part of a sentence.
type span struct {
	Text string
	Code bool
}

// codeSpans splits a hint or a rule at its backticks.
func codeSpans(sentence string) (spans []span) {
	parts := strings.Split(sentence, "`")
	if len(parts)%2 == 0 {
		return []span{{Text: sentence}}
	}
	for i, part := range parts {
		spans = append(spans, span{Text: part, Code: i%2 == 1})
	}
	return spans
}

func (s *Server) render(w http.ResponseWriter, status int, p *page) {
	var html bytes.Buffer
	if err := s.templates[p.View].Execute(&html, p); err != nil {
		s.refuse(w, http.StatusInternalServerError, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the page has gone
}

// refuse answers in plain text.
func (s *Server) refuse(w http.ResponseWriter, status int, err error) {
	http.Error(w, s.mask(err.Error()+"\n"+problem.HintOf(err)), status)
}

func (s *Server) showStart(w http.ResponseWriter, r *http.Request) {
	p := s.newPage(r.Context(), "start", "session", "Starting", subject{})
	if p.Desk.Driver != nil {
		http.Redirect(w, r, sessionPath(p.Desk.Driver.SessionID()), http.StatusSeeOther)
		return
	}
	if p.Desk.Failure != nil {
		p.Title = "Not started"
	}
	s.render(w, http.StatusOK, p)
}

func (s *Server) showSessions(w http.ResponseWriter, r *http.Request) {
	p := s.newPage(r.Context(), "sessions", "sessions", "All sessions", subject{clock: always})
	p.Content, p.Problem = s.sessions.List(r.Context(), true)
	s.render(w, http.StatusOK, p)
}

func (s *Server) showNothing(w http.ResponseWriter, r *http.Request) {
	s.showProblem(w, r, http.StatusNotFound, "No such page", problem.New(problem.Local, "the inspector has no page at %s", r.URL.Path))
}

func (s *Server) showProblem(w http.ResponseWriter, r *http.Request, status int, title string, err error) {
	p := s.newPage(r.Context(), "problem", "", title, subject{})
	p.Problem = err
	s.render(w, status, p)
}
