package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/validate"
)

const (
	claudeModel = "anthropic/claude-opus-4-8"
	gptModel    = "openai/gpt-5.6-sol"
)

// clientBrains are in testdata/clients/src/brains. A quick run takes one for each provider.
var clientBrains = []struct {
	name, model string
	quick       bool
}{
	{"anthropic", claudeModel, true},
	{"openai-responses", gptModel, false},
	{"openai-stored", gptModel, false},
	{"openai-chat", gptModel, false},
	{"openai-agents", gptModel, false},
	{"vercel-anthropic", claudeModel, false},
	{"vercel-openai", gptModel, true},
}

const clientConfig = `name: %[1]s
version: 0.1.0
contract_version: "1"
sdk: claude
command: [node, %[3]q]
env: {BRAIN: %[1]s}
agent: {model: %[2]s}
`

// TestClients looks for false alarms: a correct brain on a real client library passes validate.
func TestClients(t *testing.T) {
	t.Parallel()
	server := filepath.Join(testkit.BuildClients(t), "server.js")
	for _, brain := range clientBrains {
		if !brain.quick && !testkit.Full() {
			continue
		}
		t.Run(brain.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			testkit.WriteFiles(t, dir, map[string]string{"runtime.yaml": fmt.Sprintf(clientConfig, brain.name, brain.model, server)})
			oc := exec.CommandContext(t.Context(), "oc", append([]string{"runtime", "validate", dir, "--strict", "--json"}, clientChecks()...)...)
			var stderr strings.Builder
			oc.Env, oc.Stderr = testkit.Environ(t, t.TempDir()), &stderr
			stdout, err := oc.Output()
			if err != nil {
				t.Errorf("validate: %v\n%s", err, &stderr)
			}
			var report validate.Report
			if err := json.Unmarshal(stdout, &report); err != nil {
				t.Fatal(err)
			}
			for _, check := range report.Checks {
				// Only an image has a default port to check, these brains have no skills, and Chat Completions shows no thinking.
				cannotApply := check.ID == "health.default-port" || check.ID == "platform.skills" ||
					check.ID == "model.thinking" && brain.name == "openai-chat"
				if check.Status != validate.Pass && (check.Status != validate.Skip || !cannotApply) {
					t.Errorf("%s %s: %s", check.Status, check.ID, check.Message)
				}
			}
		})
	}
}

// clientChecks returns the flags for a quick run's checks. model.request is left out, since it runs all the others.
func clientChecks() (flags []string) {
	if testkit.Full() {
		return nil
	}
	for _, check := range validate.Checks() {
		if validate.Group(check.ID) == "model" && check.ID != "model.request" {
			flags = append(flags, "--only", check.ID)
		}
	}
	return flags
}

func TestClientsLockfileSuitsAnyRegistry(t *testing.T) {
	lockfile, err := os.ReadFile(filepath.Join(testkit.Root(t), "testdata", "clients", "package-lock.json"))
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(lockfile), `"resolved"`) {
		t.Error("the lockfile names a registry; make it with --omit-lockfile-registry-resolved")
	}
}
