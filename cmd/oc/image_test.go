package main

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestImage(t *testing.T) { runStories(t, "image", imageStoryCommands(t)) }

// TestStarterImages takes the starters of both providers from an empty folder to a registry, and back.
func TestStarterImages(t *testing.T) {
	t.Parallel()
	templates := []string{"codex"} // the README's story publishes claude
	if testkit.Full() {
		templates = append(templates, "claude")
	}
	for _, template := range templates {
		t.Run(template, func(t *testing.T) {
			all := imageStoryCommands(t)
			all["starter"] = func(ts *testscript.TestScript, _ bool, _ []string) { chooseStarter(ts, template) }
			runStories(t, "image/starters", all)
		})
	}
}

// imageStoryCommands adds to those of other areas:
//
//	replace FILE OLD NEW   edit a file; \n in NEW is a line end
//	host-server            start an HTTP server on the host's loopback, at $HOST_PORT
//	only PROGRAM...        leave nothing else on PATH but oc
//	released-oc            run oc as it is released: static, and with no race detector to slow its gzip
func imageStoryCommands(t *testing.T) commands {
	all := buildStoryCommands(t)
	maps.Copy(all, commands{
		"registry": startRegistry, "disable": disablePrograms, "keep-session": keepSession,
		"replace": replaceInFile, "host-server": startHostServer, "only": onlyPrograms, "released-oc": useReleasedOC,
	})
	return all
}

func replaceInFile(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	replacement := strings.ReplaceAll(args[2], `\n`, "\n")
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(content, args[1], replacement, 1)), 0o644))
}

func startHostServer(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.NotFoundHandler())
	ts.Defer(server.Close)
	address, err := url.Parse(server.URL)
	ts.Check(err)
	ts.Setenv("HOST_PORT", address.Port())
}

func useReleasedOC(ts *testscript.TestScript, _ bool, _ []string) {
	dir := ts.MkAbs(".released")
	ts.Setenv("CGO_ENABLED", "0")
	ts.Check(ts.Exec("go", "build", "-C", ts.Getenv("REPO"), "-buildvcs=false", "-o", filepath.Join(dir, "oc"), "./cmd/oc"))
	ts.Setenv("PATH", dir+string(filepath.ListSeparator)+ts.Getenv("PATH"))
}
