package localrun

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

// maxVariableBytes is under what Linux lets a program start with.
const maxVariableBytes = 120 << 10

// brainStateDir is the state directory as the brain sees it.
func (r *Rig) brainStateDir() string {
	if r.options.Launcher.Isolated() {
		return contract.BoxStateDir
	}
	return r.StateDir
}

func (r *Rig) warnOfOverriddenEnv() {
	for _, variable := range r.variables() {
		name, _, _ := strings.Cut(variable, "=")
		for setter, env := range map[string]map[string]string{"env": r.options.Config.Env, "--env or --env-file": r.options.Env} {
			if _, set := env[name]; set {
				r.options.Warn(setter + " sets " + name + ", but the brain gets the platform's value; give yours another name")
			}
		}
	}
}

// brainEnv counts over the runtime's own variables.
func (r *Rig) brainEnv() (env []string) {
	for name, value := range r.options.Env {
		env = append(env, name+"="+value)
	}
	return append(env, r.variables()...)
}

// variables are those that a brain inherits from the production adapter.
func (r *Rig) variables() []string {
	state, config := r.brainStateDir(), r.Request("", "", "", "").Config
	env := []string{
		contract.EnvStateDir + "=" + state,
		"OC_SESSION_ID=" + r.options.SessionID,
		"OC_MODEL=" + config.Model,
		"OC_SKILL_BUNDLE_DIGEST=" + r.Skills.Digest(),
		"OC_SKILLS_ROOT=" + path.Join(state, contract.SkillsRootName),
		// Production gives every SDK Claude's path.
		"OC_SKILLS_DIR=" + path.Join(state, contract.SkillsLink(contract.SDKClaude)),
	}
	if prompt := config.SystemPrompt; len(prompt) <= maxVariableBytes && !strings.ContainsRune(prompt, 0) {
		env = append(env, "OC_AGENT_PROMPT="+prompt)
	}
	if config.EndpointProfile != nil {
		profile, _ := json.Marshal(config.EndpointProfile) // strings always encode
		env = append(env, "OC_ENDPOINT_PROFILE="+string(profile))
	}
	return env
}
