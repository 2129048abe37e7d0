package main

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/npmtest"
)

// TestNode has stories of one package manager each, and those in node/each for all of them. They have one more command:
//
//	manager [NAME]   put NAME, or the one under test, on PATH as $PM, with the packages of testdata/managers in a registry
//
// A NAME is the program, its major version and any linker. A story can tell them apart by a condition such as [test:yarn-[34]].
func TestNode(t *testing.T) {
	t.Parallel()
	managers := []string{"npm-10", "pnpm-12", "yarn-1", "yarn-4-pnp", "yarn-4-node-modules"}
	if testkit.Full() {
		managers = append(managers, "npm-11", "npm-12", "pnpm-9", "pnpm-10", "pnpm-11", "yarn-3-pnp", "yarn-3-node-modules")
	}
	withManager := func(usual string) commands {
		all := imageStoryCommands(t)
		all["manager"] = func(ts *testscript.TestScript, _ bool, args []string) { useManager(ts, append(args, usual)[0]) }
		return all
	}
	for _, name := range managers {
		t.Run(name, func(t *testing.T) { runStories(t, "node/each", withManager(name)) })
	}
	t.Run("only", func(t *testing.T) { runStories(t, "node", withManager("")) })
}

func useManager(ts *testscript.TestScript, name string) {
	need(ts, false, []string{"sdk"})
	if ts.Getenv("NPM_REGISTRY") == "" {
		startPackageRegistry(ts)
	}
	variables, err := npmtest.Choose(name, filepath.Join(ts.Getenv("HOME"), "managers", name), ts.Getenv("PATH"))
	ts.Check(err)
	setVariables(ts, variables)
}

func startPackageRegistry(ts *testscript.TestScript) {
	archive, err := txtar.ParseFile(filepath.Join(ts.Getenv("REPO"), "testdata", "managers", "packages.txtar"))
	ts.Check(err)
	ts.Check(txtar.Write(archive, ts.Getenv("WORK")))
	for folder, kind := range map[string]string{"x64": "glibc", "musl": "musl", "arm64": "arm64", "darwin": "darwin"} {
		writeStubBinary(ts, false, []string{"registry/sdk-" + folder + "/cli", kind})
	}
	server := httptest.NewServer(npmtest.Handler(ts.MkAbs("registry")))
	ts.Defer(server.Close)
	ts.Setenv("NPM_REGISTRY", server.URL)
	variables, err := npmtest.Use(server.URL, ts.Getenv("HOME"))
	ts.Check(err)
	setVariables(ts, variables)
}
