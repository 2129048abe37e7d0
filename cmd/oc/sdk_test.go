package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/starter"
	"github.com/oc-runtime/oc/internal/testkit"
)

// TestStarters tells the same stories of each starter, and those in a folder for whether it takes skills.
// They have four more commands:
//
//	starter                            set $TEMPLATE and its $PROVIDER, and require what it runs on
//	give-skills PROJECT DIR            move DIR into PROJECT, as its agent.skills
//	keep-session                       set $SESSION from the events on stdout
//	parrot-provider [SKILL [FILE...]]  set $PROVIDER_URL to a model that says back the conversation,
//	                                   once it has opened SKILL and read each FILE from that skill's folder
func TestStarters(t *testing.T) {
	t.Parallel()
	for _, template := range starter.Templates() {
		t.Run(template, func(t *testing.T) {
			extra := commands{
				"starter":         func(ts *testscript.TestScript, _ bool, _ []string) { chooseStarter(ts, template) },
				"give-skills":     giveSkills,
				"keep-session":    keepSession,
				"parrot-provider": parrotProvider,
			}
			folder := "skills"
			if template == "codex" {
				folder = "no-skills"
			}
			t.Run(folder, func(t *testing.T) { runStories(t, path.Join("sdk", folder), extra) })
			if template == "fake" || testkit.Full() {
				t.Run("deep", func(t *testing.T) { runStories(t, "sdk/deep", extra) })
			}
			runStories(t, "sdk", extra)
		})
	}
}

func TestRecipes(t *testing.T) { runStories(t, "recipes", nil) }

func chooseStarter(ts *testscript.TestScript, template string) {
	if template != "fake" {
		need(ts, false, []string{"sdk"})
	}
	if template == "python" {
		need(ts, false, []string{"uv"})
	}
	ts.Setenv("TEMPLATE", template)
	ts.Setenv("PROVIDER", "anthropic")
	if template == "codex" {
		ts.Setenv("PROVIDER", "openai")
	}
}

// sharePackages saves a story an install. In a full run, each does its own.
// So does the python starter, since uv only links the files of its cache.
func sharePackages(ts *testscript.TestScript, _ bool, args []string) {
	dir, template := ts.MkAbs(args[0]), args[1]
	if template == "fake" || template == "python" || testkit.Full() {
		return
	}
	ts.Check(os.Symlink(filepath.Join(os.Getenv("OC_TEST_PACKAGES"), template, "node_modules"), filepath.Join(dir, "node_modules")))
	replaceInFile(ts, false, []string{filepath.Join(dir, "runtime.yaml"), "setup: npm ci", ""})
}

func giveSkills(ts *testscript.TestScript, _ bool, args []string) {
	project := ts.MkAbs(args[0])
	ts.Check(os.Rename(ts.MkAbs(args[1]), filepath.Join(project, "skills")))
	replaceInFile(ts, false, []string{filepath.Join(project, "runtime.yaml"), "\nagent:\n", "\nagent:\n  skills: skills\n"})
}

func keepSession(ts *testscript.TestScript, _ bool, _ []string) {
	match := regexp.MustCompile(`"session":"(ses_\w+)"`).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout holds no event")
	}
	ts.Setenv("SESSION", match[1])
}

func parrotProvider(ts *testscript.TestScript, _ bool, args []string) {
	var (
		mu    sync.Mutex
		heard []string
		asked int
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api := wire.API(path.Base(r.URL.Path))
		body, _ := io.ReadAll(r.Body)
		request, err := wire.Parse(api, body)
		if err != nil {
			wire.WriteError(w, api, http.StatusBadRequest, err.Error())
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if !request.Continues { // a request in a thread has only what is new
			heard = nil
		}
		heard = slices.Concat(heard, request.Instructions(), request.Texts())
		for _, result := range request.ToolResults() {
			heard = append(heard, result.Text)
		}
		all := strings.Join(heard, " | ")
		reply := scenario.Reply{Text: "I was sent: " + all}
		if asked++; asked <= len(args) {
			reply = useSkill(request.Tools, all, args[:asked])
		}
		simulator.New(simulator.Manner{}).Script().Answer(request, reply).Write(w)
	}))
	ts.Defer(server.Close)
	ts.Setenv("PROVIDER_URL", server.URL)
}

// useSkill opens the skill that is first in steps, or reads the file that is last.
// Like a real model, it knows the skill's folder only from what it has heard.
func useSkill(offered []string, heard string, steps []string) scenario.Reply {
	skill, file, reader := steps[0], "SKILL.md", "read"
	if len(steps) > 1 {
		file = steps[len(steps)-1]
	}
	if slices.Contains(offered, "Skill") {
		if len(steps) == 1 {
			return scenario.Reply{Call: "Skill", Args: map[string]any{"skill": skill}}
		}
		reader = "read_skill_file"
	}
	folder := regexp.MustCompile(`/[^\s<>"]+/skills/` + skill).FindString(heard)
	// Not path.Join, which would resolve a ".." before the brain sees it.
	return scenario.Reply{Call: reader, Args: map[string]any{"path": folder + "/" + file}}
}
