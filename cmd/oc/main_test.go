package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit"
)

// TestMain puts this test binary on PATH, as oc and as a brain.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"oc": main, "puppet": puppetMain})
}

type commands = map[string]func(ts *testscript.TestScript, negated bool, args []string)

// runStories runs the scripts in testdata/scripts/AREA. They have $REPO, a
// scratch $HOME and $OC_HOME, the conditions [full] and [test:REGEXP], which is of the
// test's name, any extra commands, and these:
//
//	exits CODE PROGRAM ARG...   like exec, for an exact exit code
//	need WHAT...                skip (in CI, fail) without a program, or "sdk"
//	small-disk DIR SIZE         mount a disk that a story can fill
//	share-packages DIR NAME     let the starter NAME in DIR use the packages that CI has installed
func runStories(t *testing.T, area string, extra commands) {
	t.Helper()
	t.Parallel()
	root := testkit.Root(t)
	all := commands{"exits": exits, "need": need, "share-packages": sharePackages, "small-disk": smallDisk}
	maps.Copy(all, extra)
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join(root, "testdata", "scripts", area),
		Cmds: all,
		Condition: func(name string) (bool, error) {
			if pattern, ok := strings.CutPrefix(name, "test:"); ok {
				return regexp.MatchString(pattern, t.Name())
			}
			if name != "full" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return testkit.Full(), nil
		},
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       os.Getenv("OC_TEST_UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Values[storyKey{}] = storyTB{TB: t, story: env.T()}
			env.Vars = append(append(env.Vars, testkit.Environ(t, home)...), "REPO="+root)
			return os.Mkdir(home, 0o700)
		},
	})
}

type storyKey struct{}

// storyTB sends a helper's verdict to one story rather than to all of an area.
type storyTB struct {
	testing.TB
	story testscript.T
}

func (s storyTB) Skipf(format string, args ...any)  { s.story.Skip(fmt.Sprintf(format, args...)) }
func (s storyTB) Fatalf(format string, args ...any) { s.story.Fatal(fmt.Sprintf(format, args...)) }
func (s storyTB) Fatal(args ...any)                 { s.story.Fatal(args...) }

// storyT lets a custom command use helpers that take a testing.TB.
func storyT(ts *testscript.TestScript) testing.TB { return ts.Value(storyKey{}).(storyTB) }

func need(ts *testscript.TestScript, _ bool, args []string) {
	for _, what := range args {
		switch what {
		case "sdk":
			testkit.NeedSDKs(storyT(ts))
		case "bwrap":
			testkit.NeedBubblewrap(storyT(ts))
		default:
			testkit.Need(storyT(ts), what)
		}
	}
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("%s exited with %d, want %s", strings.Join(args[1:], " "), code, args[0])
	}
}

func TestCommandLine(t *testing.T) { runStories(t, "cli", nil) }
