// Package inspector is the web front end: it drives a dev.Driver and reads the store, as the terminal does.
//
// Each address is a whole page, made on the server from what is stored. A page's script listens for
// "something changed", fetches its address again and patches the difference in. So nothing is queued for
// a page, and one that has stopped reading costs nothing.
package inspector

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/scenario"
)

// Options configure a Server.
type Options struct {
	// Dev opens the first session, in which Turns are sent.
	Dev   dev.Options
	Turns []scenario.Turn
	// Level is that of the events in a conversation.
	Level contract.Level
	// Arguments are those with which a command in a hint runs the same brain.
	Arguments []string
	// Port is 0 for a free one.
	Port int
}

// Server is an inspector that has its port.
type Server struct {
	options  Options
	listener net.Listener
	guard    guard
	sessions store.Store
	// secrets are masked in all that a page shows, whether or not a session has used them. keys are among them.
	secrets   redact.Set
	keys      []redact.Secret
	templates map[string]*template.Template
	tasks     *tasks
	desk      *desk
	checks    *checks
	streams   atomic.Int32
}

// Listen takes a port of 127.0.0.1. The caller must then call Serve.
func Listen(options Options) (*Server, error) {
	s := &Server{options: options, sessions: store.New(options.Dev.Home), keys: route.Keys(options.Dev.Environ)}
	s.secrets = localrun.Setting{Env: options.Dev.Env}.Secrets().With(s.keys...)
	var err error
	if s.templates, err = s.parseTemplates(); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", options.Port)); err != nil {
		return nil, problem.New(problem.Local, "the inspector cannot have port %d: %w", options.Port, err).Hint("give another --port, or leave it out for a free one")
	}
	s.guard = guard{port: s.listener.Addr().(*net.TCPAddr).Port, token: rand.Text()}
	return s, nil
}

// URL admits whoever opens it.
func (s *Server) URL() string {
	return fmt.Sprintf("http://%s/?%s=%s", s.listener.Addr(), tokenParameter, s.guard.token)
}

// Serve opens the session and answers requests until ctx ends. It leaves nothing running.
func (s *Server) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The work ends only once the pages are cut off. Otherwise one could trade what it shows for an error about that.
	work, endWork := context.WithCancel(context.WithoutCancel(ctx))
	s.tasks = &tasks{ctx: work}
	s.desk, s.checks = newDesk(s.options.Dev, s.tasks), &checks{tasks: s.tasks}
	server := &http.Server{Handler: s.guard.protect(s.routes()), ReadHeaderTimeout: 10 * time.Second}
	var serveErr, closeErr error
	s.tasks.start(func() {
		defer cancel()
		if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = err
		}
	})
	s.tasks.start(func() {
		defer endWork()
		<-ctx.Done()
		closeErr = server.Close()
	})
	err := s.desk.run(work, s.options.Turns)
	s.tasks.close()
	return errors.Join(err, serveErr, closeErr, s.desk.observer.Close())
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("GET /changes", s.streamChanges)
	mux.HandleFunc("GET /{$}", s.showStart)
	mux.HandleFunc("GET /sessions", s.showSessions)
	mux.HandleFunc("GET /checks", s.showChecks)
	mux.HandleFunc("GET /", s.showNothing)

	const session = "/sessions/{id}"
	mux.Handle("GET "+session, s.pane("turn", turnPane))
	mux.Handle("GET "+session+"/turns/{turn}", s.pane("turn", turnPane))
	mux.Handle("GET "+session+"/turns/{turn}/calls/{call}", s.pane("turn", turnPane))
	mux.Handle("GET "+session+"/turns/{turn}/steps", s.pane("steps", stepsPane))
	mux.Handle("GET "+session+"/log", s.pane("log", logPane))
	mux.Handle("GET "+session+"/files/{place}", s.pane("files", filesPane))
	mux.Handle("GET "+session+"/search", s.pane("search", searchPane))
	mux.Handle("GET "+session+"/scenario", s.pane("scenario", scenarioPane))
	mux.Handle("GET "+session+"/turns/{turn}/records/{seq}", s.raw(rawRecord))
	mux.Handle("GET "+session+"/events/{seq}", s.raw(rawEvent))

	mux.Handle("POST /sessions", s.action(s.openSession))
	mux.Handle("POST "+session+"/send", s.drive(s.send))
	mux.Handle("POST "+session+"/control", s.drive(s.control))
	mux.Handle("POST "+session+"/reply", s.drive(reply))
	mux.Handle("POST "+session+"/scenario", s.action(s.saveScenario))
	mux.Handle("POST /checks", s.action(s.startChecks))
	mux.Handle("POST /checks/stop", s.action(s.stopChecks))
	return mux
}
