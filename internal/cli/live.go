package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/redact"
)

// liveFlags are dev's flags for real models and recordings.
type liveFlags struct {
	enabled                       bool
	provider, providerURL, record string
	// scenario returns dev's --scenario.
	scenario func() string

	// environ is the caller's, with the keys still in it.
	environ []string
	// secrets holds each key that has been used. A change of runtime.yaml can bring another.
	secrets []redact.Secret
}

func (f *liveFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.enabled, "live", false, "use a real model; its key stays outside the brain")
	flags.StringVar(&f.provider, "provider", "", "with --live, the provider `NAME`: "+strings.Join(gateway.Providers(), ", ")+" (default: the model's prefix)")
	flags.StringVar(&f.providerURL, "provider-url", "", "with --live, a base `URL` in place of the provider's own")
	flags.StringVar(&f.record, "record", "", "write the session to `FILE` as a scenario")
	f.scenario = flags.Lookup("scenario").Value.String
	_ = cmd.MarkFlagFilename("record", "yaml", "yml")
	_ = cmd.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(gateway.Providers(), cobra.ShellCompDirectiveNoFileComp))
	cmd.Example += `
  oc runtime dev --live --record scenarios/review.yaml
  oc runtime dev --live --provider openai-compatible --provider-url http://localhost:11434/v1`
}

// model is who answers the brain.
type model struct {
	live *gateway.Live
	// label is for the screen.
	label string
}

// resolve is called before anything is built or started, and after each change of runtime.yaml.
func (f *liveFlags) resolve(a *app, config project.Config) (model, error) {
	if !f.enabled {
		if f.provider != "" || f.providerURL != "" {
			return model{}, problem.New(problem.Local, "--provider and --provider-url need --live").Hint("add --live to call a real model, at its usual price")
		}
		return model{label: "scripted model"}, nil
	}
	if f.environ == nil {
		f.environ = slices.Clone(a.environ)
	}
	live, err := gateway.NewLive(gateway.LiveOptions{
		Provider: f.provider, URL: f.providerURL, Environ: f.environ,
		Model: config.Agent.Model, Effort: config.Agent.ReasoningEffort, SDK: config.SDK,
	})
	if err != nil {
		return model{}, err
	}
	f.secrets = append(f.secrets, live.Secret())
	// Setup and build get the caller's environment, and could print the key or bake it into the brain.
	a.environ = slices.DeleteFunc(slices.Clone(a.environ), live.Secret().In)
	return model{live: live, label: "live: " + config.Agent.Model + " from " + live.String()}, nil
}

// mask hides every key that this run has used.
func (f *liveFlags) mask(text string) string {
	for _, secret := range f.secrets {
		text = secret.String(text)
	}
	return text
}
