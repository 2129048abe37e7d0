package project_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

func labelledConfig() project.Config {
	config := project.Defaults(contract.SDKCodex)
	config.Name, config.Version, config.Command = "reviewer", "1.0.0+5", []string{"node", "a b.js"}
	return config
}

func TestLabelsCarryTheConfig(t *testing.T) {
	want := labelledConfig()
	want.Env, want.Agent.Tools, want.Hands.Network = map[string]string{"A": "é\n"}, []string{}, new(false)
	built := want
	built.Build, built.Image.Repository = "make", "example.com/private"

	got, err := project.FromLabels(built.Labels())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFromLabelsFillsDefaults(t *testing.T) {
	got, err := project.FromLabels(map[string]string{
		project.LabelFormat: "1",
		project.LabelConfig: `{"name":"reviewer","version":"1.0.0+5","contract_version":"1","sdk":"codex","command":["node","a b.js"]}`,
	})
	if diff := cmp.Diff(labelledConfig(), got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestAnImageKeepsAModelThatIsNoLongerTheDefault(t *testing.T) {
	got, err := project.FromLabels(map[string]string{
		project.LabelFormat: "1",
		project.LabelConfig: `{"name":"old","version":"1.0.0","contract_version":"1","sdk":"codex","command":["x"],"agent":{"model":"openai/gpt-5-codex"}}`,
	})
	if got.Agent.Model != "openai/gpt-5-codex" || err != nil {
		t.Error(got.Agent.Model, err)
	}
}

func TestFromLabelsRefuses(t *testing.T) {
	for _, test := range []struct{ label, value, want string }{
		{project.LabelFormat, "", "not a runtime"},
		{project.LabelFormat, "2", "format 2"},
		{project.LabelConfig, "{", "not valid"},
		{project.LabelConfig, `{"name":"../x","version":"1.0.0","contract_version":"1","sdk":"pi","command":["x"]}`, "cannot name an image"},
	} {
		labels := labelledConfig().Labels()
		labels[test.label] = test.value
		if _, err := project.FromLabels(labels); err == nil || !strings.Contains(err.Error(), test.want) || problem.HintOf(err) == "" {
			t.Errorf("%s=%s: got %v, want %q and a hint", test.label, test.value, err, test.want)
		}
	}
}
