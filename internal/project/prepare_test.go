package project_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestSetupRunsAgainWhenWhatItReadsChanges(t *testing.T) {
	root := t.TempDir()
	testkit.WriteFiles(t, root, map[string]string{
		"package.json": `{"workspaces": ["*"]}`, "bot/package.json": "{}",
		"bot/runtime.yaml": "{name: a, version: 1.0.0, contract_version: '1', sdk: pi, command: [a], setup: 'true'}",
	})
	p, err := project.Load(filepath.Join(root, "bot"))
	if err != nil {
		t.Fatal(err)
	}
	var ran bool
	preparer := project.Preparer{Home: t.TempDir(), Environ: []string{"PATH=" + os.Getenv("PATH")}, OnStep: func(string) { ran = true }}
	for _, step := range []struct {
		saved string
		runs  bool
	}{
		{"bot/a.js", true}, {"bot/b.js", false}, {"web/package.json", false}, {"bot/package.json", true}, {"bot/pyproject.toml", true},
		{"bot/setup.py", true}, {"bot/requirements/base.txt", true}, {"pnpm-lock.yaml", true}, {"patches/a.patch", true},
	} {
		testkit.WriteFiles(t, root, map[string]string{step.saved: "{ }"})
		ran = false
		if err := preparer.Prepare(t.Context(), p, project.HostTarget(), nil); err != nil || ran != step.runs {
			t.Errorf("after a save of %s, setup ran: %v, with the error %v", step.saved, ran, err)
		}
	}
}
