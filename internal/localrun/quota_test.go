package localrun

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

// Each turn begins with its quota nearly used.
func TestAnEndlessTurnEndsAtItsLimit(t *testing.T) {
	program := buildBrain(t)
	for _, c := range []struct {
		flood string
		used  quota
		limit string
	}{
		{"text", quota{events: maxTurnEvents - 20}, "200000 events"},
		{"model", quota{events: maxTurnEvents - 5}, "200000 events"},
		{"say", quota{eventBytes: maxTurnEventBytes - 50_000}, "1 GB of events"},
		{"bash", quota{outputBytes: maxTurnOutputBytes - 2000}, "8 GB of command output"},
	} {
		t.Run(c.flood, func(t *testing.T) {
			s := openFlood(t, program, c.flood)
			s.quota = c.used
			testkit.WriteFiles(t, s.Rig().StateDir, map[string]string{"notes": "kept"})
			turn := scenario.Turn{Input: "go"}
			outcome := must(s.Turn(t.Context(), turn))
			unmet := s.Judge(t.Context(), turn, outcome)
			if want := "error (turn_too_large): the turn reached its limit of " + c.limit; unmet == nil || !strings.HasSuffix(unmet.Error(), want) ||
				!strings.Contains(problem.HintOf(unmet), "max_turns") {
				t.Errorf("got %v, want %s", unmet, want)
			}
			var types []string
			for event, err := range s.log.Events(t.Context(), 0) {
				types = append(types, must(event, err).Type)
			}
			if len(types) > 25 || !slices.Equal(types[len(types)-3:], []string{contract.EventRuntimeError, contract.EventAgentResult, contract.EventTurnCompleted}) {
				t.Errorf("the log has %v", types)
			}
			if err := s.LoseBox(); err != nil || len(must(filepath.Glob(filepath.Join(s.Rig().StateDir, "notes")))) != 1 {
				t.Errorf("the state is not in the checkpoint: %v", err)
			}
		})
	}
}

func buildBrain(t *testing.T) (program string) {
	program = filepath.Join(t.TempDir(), "testbrain")
	if err := testbrain.Build(t.Context(), program); err != nil {
		t.Fatal(err)
	}
	return program
}

func openFlood(t *testing.T, program, flood string) *Session {
	environ := testkit.Environ(t, t.TempDir())
	p := &project.Project{Dir: t.TempDir(), Config: project.Defaults(contract.SDKClaude)}
	p.Command, p.Env = []string{program}, map[string]string{"FLOOD": flood}
	s := must(Open(t.Context(), must(store.New(t.TempDir()).Create(t.Context(), store.Origin{})), SessionOptions{
		Runtime: Runtime{Config: p.Config, Launcher: brain.FromSource{Project: p, Environ: environ}},
		Setting: Setting{Environ: environ, Hands: must(hands.Choose(t.Context(), hands.Request{Engine: hands.Host, Environ: environ}))},
	}))
	t.Cleanup(func() { s.Close() })
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
