package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/starter"
	"github.com/oc-runtime/oc/internal/testkit"
)

// TestStarters tells the same stories of each starter, with three more commands:
//
//	starter            set $TEMPLATE and its $PROVIDER, and require what it runs on
//	keep-session       set $SESSION from the events on stdout
//	parrot-provider    set $PROVIDER_URL to a model that says back the conversation
func TestStarters(t *testing.T) {
	t.Parallel()
	for _, template := range starter.Templates() {
		t.Run(template, func(t *testing.T) {
			runStories(t, "sdk", commands{
				"starter":         func(ts *testscript.TestScript, _ bool, _ []string) { chooseStarter(ts, template) },
				"keep-session":    keepSession,
				"parrot-provider": parrotProvider,
			})
		})
	}
}

func chooseStarter(ts *testscript.TestScript, template string) {
	if template != "fake" {
		need(ts, false, []string{"sdk"})
	}
	ts.Setenv("TEMPLATE", template)
	ts.Setenv("PROVIDER", "anthropic")
	if template == "codex" {
		ts.Setenv("PROVIDER", "openai")
	}
}

// sharePackages saves a story an install. In a full run, each does its own.
func sharePackages(ts *testscript.TestScript, _ bool, args []string) {
	dir, template := ts.MkAbs(args[0]), args[1]
	if template == "fake" || testkit.Full() {
		return
	}
	ts.Check(os.Symlink(filepath.Join(os.Getenv("OC_TEST_PACKAGES"), template, "node_modules"), filepath.Join(dir, "node_modules")))
	replaceInFile(ts, false, []string{filepath.Join(dir, "runtime.yaml"), "setup: npm ci", ""})
}

func keepSession(ts *testscript.TestScript, _ bool, _ []string) {
	match := regexp.MustCompile(`"session":"(ses_\w+)"`).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout holds no event")
	}
	ts.Setenv("SESSION", match[1])
}

func parrotProvider(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api := wire.API(path.Base(r.URL.Path))
		body, _ := io.ReadAll(r.Body)
		request, err := wire.Parse(api, body)
		if err != nil {
			wire.WriteError(w, api, http.StatusBadRequest, err.Error())
			return
		}
		heard := request.Texts()
		for _, result := range request.ToolResults() {
			heard = append(heard, result.Text)
		}
		simulator.New(simulator.Manner{}).Script().Answer(request, scenario.Reply{Text: "I was sent: " + strings.Join(heard, " | ")}).Write(w)
	}))
	ts.Defer(server.Close)
	ts.Setenv("PROVIDER_URL", server.URL)
}
