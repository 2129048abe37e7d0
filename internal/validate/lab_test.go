package validate

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/imagebox"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/skills"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

// lab holds what the runs of the test brain share.
type lab struct {
	program string
	setting localrun.Setting
}

func newLab(t *testing.T) *lab {
	l := &lab{program: filepath.Join(t.TempDir(), "testbrain")}
	l.setting.Environ = testkit.Environ(t, t.TempDir())
	var err error
	l.setting.Hands, err = hands.Choose(t.Context(), hands.Request{Engine: hands.Host, Environ: l.setting.Environ})
	must(t, err)
	must(t, testbrain.Build(t.Context(), l.program))
	return l
}

func (l *lab) validate(t *testing.T, quirks string, only ...string) *Report {
	options := l.fromSource(t, quirks)
	switch {
	case quirks == "all-interfaces", quirks == "no-default-port":
		options = l.fromImage(t, quirks) // for a network of its own
	case strings.HasPrefix(quirks, "hangs"):
		options.Timeout = 3 * time.Second
	}
	return runPlan(t, options, only...)
}

func (l *lab) fromSource(t *testing.T, quirks string) Options {
	p := &project.Project{Dir: t.TempDir(), Config: project.Defaults(contract.SDKClaude)}
	p.Command, p.Env = []string{l.program}, map[string]string{"QUIRKS": quirks}
	p.Validate.Stateless = quirks == "meant-to-forget"
	var bundle *skills.Bundle
	if strings.Contains(quirks, "skill") {
		testkit.WriteFiles(t, p.Dir, map[string]string{
			"skills/review/SKILL.md": "---\nname: review\ndescription: Review a <diff> & its \"tests\", line by line. " + strings.Repeat("Be thorough. ", 20) + "\n---\n",
			"skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Ship it.\n---\n",
		})
		var err error
		bundle, err = skills.Load(filepath.Join(p.Dir, "skills"), "skills")
		must(t, err)
	}
	return Options{
		Runtime: localrun.Runtime{Config: p.Config, Skills: bundle, Launcher: brain.FromSource{Project: p, Environ: l.setting.Environ}},
		Setting: l.setting, Dir: t.TempDir(), Seed: DefaultSeed, slowCommand: 4 * time.Second,
		Timeout: 5 * time.Minute, // on a busy machine, the race detector takes long over a flood
	}
}

func (l *lab) fromImage(t *testing.T, quirks string) Options {
	testkit.NeedBubblewrap(t)
	engine, err := imagebox.FindEngine(t.Context(), l.setting.Environ)
	must(t, err)
	store, err := cache.Open(t.Context(), t.TempDir(), nil)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	image, err := mutate.Config(testkit.BaseImage(t, l.program), v1.Config{
		Entrypoint: []string{path.Join("/bin", l.program)}, Env: []string{"QUIRKS=" + quirks},
	})
	must(t, err)
	unpacked, err := imagebox.Unpack(t.Context(), store, image, func() {})
	must(t, err)
	options := l.fromSource(t, quirks)
	options.Launcher = engine.Launcher(unpacked, nil)
	return options
}

func runPlan(t *testing.T, options Options, only ...string) *Report {
	return runChoice(t, options, Choice{Only: only})
}

func runChoice(t *testing.T, options Options, choice Choice) *Report {
	plan, err := NewPlan(choice)
	must(t, err)
	report, err := plan.Run(t.Context(), options)
	must(t, err)
	if left, _ := os.ReadDir(options.Dir); len(left) > 0 {
		t.Errorf("the run left %s behind", left[0].Name())
	}
	return report
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
