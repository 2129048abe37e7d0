package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/testkit/standin"
)

const dummyKey = "sk-dummy-7f3a9c1e5b2d4086"

func TestLiveModels(t *testing.T) {
	providers := &standIns{t: t}
	runStories(t, "live", commands{"provider": providers.command, "nokey": noKey, "replace": replaceInFile})
}

// standIns holds each story's provider.
type standIns struct {
	t       *testing.T
	byStory sync.Map
}

type standIn struct {
	*standin.Provider
	server *httptest.Server
	// hung receives when a request reaches a step that hangs.
	hung chan struct{}
}

// command is one of:
//
//	provider start FILE   serve FILE's steps at $PROVIDER, to those who send $KEY
//	provider requests     print the requests so far, one a line
//	provider hung         wait until a request hangs
//	provider stop
func (s *standIns) command(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		s.byStory.Store(ts, startStandIn(s.t, ts, args[1]))
		return
	}
	value, _ := s.byStory.Load(ts)
	switch p := value.(*standIn); args[0] {
	case "requests":
		for _, request := range p.Requests() {
			fmt.Fprintln(ts.Stdout(), request.URI, string(bytes.TrimSpace([]byte(request.Body))))
		}
	case "hung":
		select {
		case <-p.hung:
		case <-time.After(5 * time.Minute):
			ts.Fatalf("no request hangs")
		}
	case "stop":
		p.server.Close()
	default:
		ts.Fatalf("usage: provider start FILE|requests|hung|stop")
	}
}

func startStandIn(t *testing.T, ts *testscript.TestScript, file string) *standIn {
	p := &standIn{Provider: &standin.Provider{Key: dummyKey}, hung: make(chan struct{}, 100)}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(file)), &p.Steps))
	p.server = httptest.NewServer(standin.Strict(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Steps[min(len(p.Requests()), len(p.Steps)-1)].Hang {
			p.hung <- struct{}{}
		}
		p.ServeHTTP(w, r)
	}), func(err error) { t.Errorf("%s: %v", ts.Name(), err) }))
	ts.Defer(p.server.Close)
	ts.Setenv("PROVIDER", p.server.URL)
	ts.Setenv("KEY", dummyKey)
	return p
}

// noKey is `nokey PATH...`: the key is in no file under the paths, nor in the
// last command's output. Negated, it is in at least one.
func noKey(ts *testscript.TestScript, negated bool, paths []string) {
	var found []string
	search := func(name string, content []byte) {
		if bytes.Contains(content, []byte(dummyKey)) {
			found = append(found, name)
		}
	}
	search("the output", []byte(ts.ReadFile("stdout")+ts.ReadFile("stderr")))
	for _, root := range paths {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			search(path, content)
			return err
		}))
	}
	if (len(found) > 0) != negated {
		ts.Fatalf("the key is in %q", found)
	}
}

func TestNoLibraryPrintsWhatAProviderSent(t *testing.T) {
	t.Parallel()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 400 Bad Request\r\nContent-Length: 2\r\n\r\n{}past the end: "+dummyKey)
	}))
	defer provider.Close()
	d := newDesk(t, "")
	d.env = append(d.env, "ANTHROPIC_API_KEY="+dummyKey)
	d.start("init", "agent", "--template", "fake").wantExit(0)
	oc := d.start("dev", "agent", "--live", "--provider-url", provider.URL, "--sandbox", "host", "-m", "hello")
	if oc.wantExit(2); strings.Contains(oc.String(), "past the end") {
		t.Errorf("oc printed:\n%s", oc)
	}
}
