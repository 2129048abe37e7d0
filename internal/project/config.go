package project

import (
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

// Config is the content of runtime.yaml. After Load, defaults are filled in.
type Config struct {
	Name            string            `yaml:"name" json:"name"`
	Version         string            `yaml:"version" json:"version"`
	ContractVersion string            `yaml:"contract_version" json:"contract_version"`
	SDK             contract.SDK      `yaml:"sdk" json:"sdk"`
	Command         []string          `yaml:"command" json:"command"`
	Setup           string            `yaml:"setup" json:"-"`
	Build           string            `yaml:"build" json:"-"`
	Env             map[string]string `yaml:"env" json:"env,omitempty"`
	Agent           Agent             `yaml:"agent" json:"agent"`
	Hands           Hands             `yaml:"hands" json:"hands"`
	Gateway         Gateway           `yaml:"gateway" json:"gateway"`
	Validate        Validate          `yaml:"validate" json:"validate"`
	Image           Image             `yaml:"image" json:"-"`
	Release         Release           `yaml:"release" json:"-"`
}

// Agent is what a local session sends to the brain.
type Agent struct {
	Model        string `yaml:"model" json:"model"`
	SystemPrompt string `yaml:"system_prompt" json:"system_prompt,omitempty"`
	MaxTurns     int    `yaml:"max_turns" json:"max_turns"`
	TurnSeconds  int    `yaml:"turn_seconds" json:"turn_seconds"`
	// TokenLimit is for the whole session. Zero means none.
	TokenLimit      int64    `yaml:"token_limit" json:"token_limit,omitempty"`
	ReasoningEffort Effort   `yaml:"reasoning_effort" json:"reasoning_effort"`
	Tools           []string `yaml:"tools" json:"tools"`
	// Skills names a folder, from the project's. It belongs to the agent, and so is no part of an image.
	Skills string `yaml:"skills" json:"-"`
}

// TurnDeadline is the time that a turn gets, within the platform's maximum.
func (a Agent) TurnDeadline() time.Duration {
	return time.Duration(min(a.TurnSeconds, int(contract.MaxTurnDuration.Seconds()))) * time.Second
}

// Effort is the reasoning policy for live models.
type Effort string

// EffortAuto leaves a request as the brain sent it.
const (
	EffortAuto Effort = "auto"
	EffortOff  Effort = "off"
	EffortLow  Effort = "low"
	EffortHigh Effort = "high"
	EffortMax  Effort = "max"
)

// Hands describes the sandbox in which tools run. What the user did not write
// stays empty, since a written setting binds the engine and a default does not.
type Hands struct {
	Filesystem Filesystem `yaml:"filesystem" json:"filesystem,omitempty"`
	Network    *bool      `yaml:"network" json:"network,omitempty"`
	Image      string     `yaml:"image" json:"image,omitempty"`
}

// Filesystem says what commands in hands may write.
type Filesystem string

// FilesystemWorkspaceWrite is the default.
const (
	FilesystemReadOnly       Filesystem = "read-only"
	FilesystemWorkspaceWrite Filesystem = "workspace-write"
	FilesystemFull           Filesystem = "full"
)

// Gateway configures the brain's way out.
type Gateway struct {
	// AllowHosts are reachable besides the model provider: "host", "host:port" or "*.domain".
	AllowHosts []string `yaml:"allow_hosts" json:"allow_hosts,omitempty"`
}

// Validate configures the conformance checks.
type Validate struct {
	// AcceptedFailures are the IDs of checks that are known to fail.
	AcceptedFailures []string `yaml:"accepted_failures" json:"accepted_failures,omitempty"`
	// Stateless means that the brain is meant to forget each turn.
	Stateless bool `yaml:"stateless" json:"stateless,omitempty"`
}

// Defaults returns the settings of a runtime.yaml that has only an sdk.
func Defaults(sdk contract.SDK) Config {
	config := unset()
	config.SDK, config.ContractVersion = sdk, contract.Version
	config.fillDefaults()
	return config
}

// unset holds the defaults that a written zero must not be mistaken for.
func unset() Config {
	return Config{Agent: Agent{MaxTurns: contract.DefaultMaxTurns, TurnSeconds: int(contract.MaxTurnDuration.Seconds())}}
}

func (c *Config) fillDefaults() {
	if c.Agent.Model == "" {
		c.Agent.Model = "anthropic/claude-opus-4-8"
		if strings.EqualFold(string(c.SDK), string(contract.SDKCodex)) {
			c.Agent.Model = "openai/gpt-5.6-sol"
		}
	}
	if c.Agent.ReasoningEffort == "" {
		c.Agent.ReasoningEffort = EffortAuto
	}
	if c.Agent.Tools == nil {
		c.Agent.Tools = contract.Tools()
	}
}
