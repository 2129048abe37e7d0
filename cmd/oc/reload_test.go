package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestDevRestartsTheBrainOncePerSave(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig+"build: sh build.sh\n")
	const goodBuild = "mkdir -p dist; date >> dist/brain.js; date >> bundle.bin\n"
	d.save("build.sh", goodBuild)
	d.save("src/agent.ts", "one")
	oc := d.start("dev")
	oc.send("tally memory ; tally ./notes.json")
	oc.await("✓ completed")

	d.save("src/agent.ts", "second")
	oc.await("src/agent.ts changed")
	oc.await("restarted the brain")
	oc.send("tally memory ; tally ./notes.json")
	oc.await("memory=2 resume=true")
	oc.await("✓ completed")

	d.save("build.sh", "echo type error; exit 1\n")
	oc.await("| type error")
	oc.await("the session is kept")
	oc.send("tally memory")
	oc.await("memory=3")
	oc.await("✓ completed")

	d.save("build.sh", goodBuild)
	oc.await("restarted the brain")
	d.save("runtime.yaml", puppetConfig+"build: sh build.sh\nagent: {max_turns: 7}\n")
	oc.send("request")
	oc.await(`"max_turns":7`)
	oc.wantExit(0)
	if builds, starts := strings.Count(oc.String(), "build: sh"), strings.Count(oc.String(), "restarted the brain"); builds != 5 || starts != 3 {
		t.Errorf("%d builds and %d restarts, want 5 and 3:\n%s", builds, starts, oc)
	}
}

func TestDevSeesAFileMadeAsSoonAsItWaits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args        []string
		waits, sees string
		exit        int
	}{
		"dev":  {[]string{"dev"}, "✓ completed", "src/prompt.txt changed", 0},
		"test": {[]string{"test", "--watch", "--sandbox", "host"}, "waiting for a save", "waiting for a save", 130},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, puppetConfig)
			// These keep a look at the project from reaching src until the file is there.
			files := map[string]string{"src/agent.ts": "", "scenarios/hello.yaml": "turns: [{input: text hello}]"}
			for n := range 3000 {
				files[fmt.Sprint("assets/", n)] = ""
			}
			testkit.WriteFiles(t, d.dir, files)
			oc := d.start(c.args...)
			oc.send("text hello")
			oc.await(c.waits)
			d.save("src/prompt.txt", "new")
			if oc.await(c.sees); c.exit != 0 {
				_ = oc.cmd.Process.Signal(os.Interrupt)
			}
			oc.wantExit(c.exit)
		})
	}
}

func TestDevFollowsTheSiblingsOfAMember(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "")
	d.save("package.json", `{"workspaces": ["*"]}`)
	d.save("bot/runtime.yaml", puppetConfig+"setup: 'true'\n")
	d.save("bot/package.json", `{"name": "bot", "dependencies": {"lib": "*"}}`)
	d.save("lib/package.json", `{"name": "lib"}`)
	d.save("web/package.json", `{"name": "web"}`)
	oc := d.start("dev", "bot")
	oc.send("tally memory")
	oc.await("✓ completed")

	d.save("web/index.js", "not the brain's")
	d.save("lib/index.js", "one")
	oc.await("../lib/index.js changed")
	oc.await("restarted the brain")

	d.save("lib/package.json", `{"name": "lib", "dependencies": {"web": "*"}}`)
	oc.await("setup: true")
	oc.await("restarted the brain")
	d.save("web/index.js", "now it is")
	oc.await("../web/index.js changed")
	oc.await("restarted the brain")
	oc.wantExit(0)
	if setups, starts := strings.Count(oc.String(), "setup: true"), strings.Count(oc.String(), "restarted the brain"); setups != 2 || starts != 3 {
		t.Errorf("%d setups and %d restarts, want 2 and 3:\n%s", setups, starts, oc)
	}
}

func TestDevRestartsTheBrainWithASavedSkill(t *testing.T) {
	t.Parallel()
	const config, manifest = puppetConfig + "build: 'true'\n", "---\nname: review\ndescription: Review a diff.\n---\n"
	d := newDesk(t, config+"agent: {skills: .claude/skills}\n")
	d.save(".claude/skills/review/SKILL.md", manifest+"Read it once.")
	oc := d.start("dev")
	show := func(path, want string) {
		t.Helper()
		oc.send("show " + path)
		oc.await(want)
		oc.await("✓ completed")
	}
	const delivered = "journal/.claude/skills/review/SKILL.md"
	show(delivered, "Read it once.")

	d.save(".claude/skills/review/SKILL.md", manifest+"Read it twice.")
	oc.await("restarted the brain")
	show(delivered, "Read it twice.")

	d.save(".claude/skills/review/SKILL.md", "Read it thrice.")
	oc.await("SKILL.md:1: the file does not start with front matter")
	oc.send("/lose-box")
	show(delivered, "Read it twice.")
	if builds, starts := strings.Count(oc.String(), "build: true"), strings.Count(oc.String(), "restarted the brain"); builds != 1 || starts != 1 {
		t.Errorf("%d builds and %d restarts, want one of each:\n%s", builds, starts, oc)
	}

	d.save("runtime.yaml", config)
	oc.await("restarted the brain")
	show("skills-versions", "holds _empty\n")
	oc.wantExit(0)
}

func TestDevSaysWhySkillsCannotBeDelivered(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	d.save("skills/review/SKILL.md", "---\nname: review\ndescription: Review a diff.\n---\n")
	oc := d.start("dev")
	oc.send("tally journal")
	oc.await("✓ completed")
	d.save("runtime.yaml", puppetConfig+"agent: {skills: skills}\n")
	oc.await("the session is kept")
	oc.send("tally journal")
	oc.await("skills_materialize: the skills cannot be delivered: state_dir/journal is a file")
	if oc.wantExit(2); strings.Contains(oc.String(), "retrying") {
		t.Errorf("it was retried:\n%s", oc)
	}
}

func TestDevKeepsItsSettingsWhenNewOnesFail(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	oc := d.start("dev")
	oc.send("tally memory")
	oc.await("✓ completed")

	// With a folder in the log's place, no new rig can start.
	logs, _ := filepath.Glob(filepath.Join(d.home, ".oc", "sessions", "*", "brain.log"))
	if err := errors.Join(os.Remove(logs[0]), os.Mkdir(logs[0], 0o700)); err != nil {
		t.Fatal(err)
	}
	d.save("runtime.yaml", puppetConfig+"agent: {max_turns: 7}\n")
	oc.await("the session is kept")
	oc.send(`request ; call bash {"command":"echo $((6*7))"}`)
	oc.await(`"max_turns":24`)
	oc.await("got exit 0\n  42")
	oc.await("✓ completed")
	if strings.Contains(oc.String(), "restarting the brain") {
		t.Errorf("the brain did not outlive the failed reload:\n%s", oc)
	}

	if err := os.Remove(logs[0]); err != nil {
		t.Fatal(err)
	}
	oc.send("/restart")
	oc.send(`request ; tally memory ; call bash {"command":"echo $((6*8))"}`)
	oc.await(`"max_turns":7`)
	oc.await("memory=2 resume=true")
	oc.await("got exit 0\n  48")
	oc.wantExit(0)
}

func TestDevRefusesToReloadAsAnotherRuntime(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	oc := d.start("dev")
	oc.await("scripted model")
	for _, change := range []struct{ from, to, now string }{
		{"sdk: claude", "sdk: codex", "puppet (sdk: codex)"},
		{"name: puppet", "name: other", "other (sdk: claude)"},
	} {
		d.save("runtime.yaml", strings.Replace(puppetConfig, change.from, change.to, 1))
		oc.await("belongs to puppet (sdk: claude), not to " + change.now)
		oc.await("the session is kept")
		oc.send("text still Claude's events")
		oc.await("○ still Claude's events")
		oc.await("✓ completed")
	}
	d.save("runtime.yaml", strings.Replace(puppetConfig, "0.1.0", "0.2.0", 1))
	oc.await("restarted the brain")
	oc.wantExit(0)
}

func TestDevWatchesTheFolderThatItRunsIn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig)
	d.save("src/agent.ts", "one")
	inside := *d
	inside.dir = d.path("src")
	oc := inside.start("dev", "..")
	oc.await("scripted model")
	d.save("src/agent.ts", "second")
	oc.await("src/agent.ts changed")
	oc.wantExit(0)
}
