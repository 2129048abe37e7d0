package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestDoctor(t *testing.T) {
	runStories(t, "doctor", commands{"only": onlyPrograms, "registry": startRegistry, "expand": expandFile})
}

func TestShip(t *testing.T) {
	runStories(t, "ship", commands{
		"action": runAction, "gitlab": runGitLabJob, "only": onlyPrograms, "registry": startRegistry, "first-word": keepFirstWord,
	})
}

// onlyPrograms leaves nothing on PATH but oc, these, and the story's bin folder: only PROGRAM...
func onlyPrograms(ts *testscript.TestScript, _ bool, args []string) {
	dir, err := os.MkdirTemp(ts.Getenv("WORK"), ".only-")
	ts.Check(err)
	for _, name := range append(args, "oc") {
		ts.Check(os.Symlink(testkit.Need(storyT(ts), name), filepath.Join(dir, name)))
	}
	ts.Setenv("PATH", filepath.Join(ts.Getenv("WORK"), "bin")+string(filepath.ListSeparator)+dir)
}

// expandFile copies a file, filling in the story's variables: expand FROM TO
func expandFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o644))
}

// keepFirstWord puts the first word of stdout in a variable: first-word NAME
func keepFirstWord(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.Fields(ts.ReadFile("stdout"))[0])
}
