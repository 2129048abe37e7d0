package project_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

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

func TestTheRecordOfAnEarlierSetupCounts(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"package.json": "{}", "runtime.yaml": "{name: a, version: 1.0.0, contract_version: '1', sdk: pi, command: [a], setup: 'true'}",
	})
	p, err := project.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	// As the last release wrote it for this project.
	testkit.WriteFiles(t, home, map[string]string{fmt.Sprintf("projects/%.16x", sha256.Sum256([]byte(p.Dir))): "v1 5402c8e59775e6bd3396ca7a618c65dcdf61afab6df7e9588b5e00cddad3e92e"})
	for _, change := range []time.Duration{-time.Hour, time.Hour} {
		ran := false
		preparer := project.Preparer{Home: home, Environ: []string{"PATH=" + os.Getenv("PATH")}, OnStep: func(string) { ran = true }}
		err := cmp.Or(os.Chtimes(filepath.Join(dir, "package.json"), time.Time{}, time.Now().Add(change)), preparer.Prepare(t.Context(), p, project.HostTarget(), nil))
		if err != nil || ran != (change > 0) {
			t.Errorf("with package.json saved %s after it, setup ran: %v, with the error %v", change, ran, err)
		}
	}
}
