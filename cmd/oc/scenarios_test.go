package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestDiff(t *testing.T)        { runStories(t, "diff", imageStoryCommands(t)) }
func TestReviewAgent(t *testing.T) { runStories(t, "review", imageStoryCommands(t)) }

// TestScenarios has one command of its own:
//
//	fake-project   put the fake starter in this folder, without its scenarios
func TestScenarios(t *testing.T) {
	runStories(t, "test", commands{
		"puppet-project": writePuppetProject, "keep-session": keepSession, "replace": replaceInFile, "nokey": noKey, "well-formed": wellFormed,
		"fake-project": func(ts *testscript.TestScript, _ bool, _ []string) {
			files, _ := filepath.Glob(filepath.Join(testkit.Root(t), "examples", "fake", "*.*"))
			for _, file := range files {
				writeStoryFile(ts, filepath.Base(file), []byte(ts.ReadFile(file)), 0o644)
			}
		},
	})
}

func TestWatchPlaysAgainAtEachSave(t *testing.T) {
	t.Parallel()
	const script = "workspace: ../../fixture\nturns:\n- input: 'show ./built.txt ; call read {\"path\":\"note\"} ; call say {\"text\":\"hi\"}'\n  expect: {calls: [{tool: read, result: right}]}\n"
	d := newDesk(t, "")
	d.save("agent/runtime.yaml", puppetConfig+"build: cp source.js built.txt\n")
	d.save("agent/source.js", "first")
	d.save("agent/scenarios/note.yaml", script)
	d.save("fixture/note", "wrong")
	oc := d.start("test", "agent", "--watch", "--sandbox", "host", "--junit", "agent/report.xml")
	oc.await("0 passed, 1 failed")
	for _, step := range []struct{ file, content, want string }{
		{"fixture/note", "right", "1 passed, 0 failed"},
		{"agent/scenarios/note.yaml", script + "  oops: 1\n", "note.yaml:5"},
		{"agent/scenarios/note.yaml", script, "1 passed, 0 failed"},
		{"agent/scenarios/new.yaml", "turns: [{input: show ./built.txt, expect: {says: second}}]", "1 passed, 1 failed"},
		{"agent/source.js", "second", "2 passed, 0 failed"},
	} {
		oc.await("waiting for a save")
		d.save(step.file, step.content)
		oc.await(step.want)
	}
	_ = oc.cmd.Process.Signal(os.Interrupt)
	oc.wantExit(130)
}
