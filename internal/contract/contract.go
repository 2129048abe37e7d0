// Package contract holds what travels between the platform and a brain: the
// wire types, the deadlines, the step stream and the session events.
package contract

import "time"

// Version is the contract version that oc speaks.
const Version = "1"

// The contract's clocks. The model call's own clock belongs to the brain's SDK.
const (
	HealthTimeout   = 2 * time.Second
	StartTimeout    = 30 * time.Second
	MaxTurnDuration = 1800 * time.Second
	CancelGrace     = 5 * time.Second
	// StreamSilence is no part of the contract: the production adapter's HTTP client gives up then.
	StreamSilence   = 300 * time.Second
	DefaultMaxTurns = 24
)

// Where things are in a production box.
const (
	DefaultBrainPort = 8080
	DefaultMCPPort   = 8765
	BoxHome          = "/home/sandbox"
	// StateDirInHome is the state directory, relative to the brain's home.
	StateDirInHome = ".oc/runtime-state"
	BoxStateDir    = BoxHome + "/" + StateDirInHome
	// ManagedHost serves an organisation that is on the platform's model credit.
	ManagedHost = "openrouter.ai"
)

// The entries of the state directory that the production adapter makes.
const (
	// JournalName is a folder, whose presence sets config.resume.
	JournalName    = "journal"
	SkillsRootName = "skills-versions"
	SpoolName      = "spool"
	DigestName     = "skills.digest"
	LogName        = "brain.log"
	LockName       = "brain.lock"
	PIDName        = "brain.pid"
)

// SkillsLink is where, in the state directory, an SDK finds its skills. It is empty for one that takes none.
func SkillsLink(sdk SDK) string {
	switch sdk {
	case SDKCodex:
		return ""
	case SDKPi:
		return JournalName + "/.agents/skills"
	default:
		return JournalName + "/.claude/skills"
	}
}

// The variables that tell a brain its port and its state directory.
const (
	EnvBrainPort = "OC_BRAIN_PORT"
	EnvStateDir  = "OC_RUNTIME_STATE_DIR"
)

// SDK names the kind of native events that a brain streams.
type SDK string

// The platform has an adapter for each of these but SDKCustom.
const (
	SDKClaude SDK = "claude"
	SDKCodex  SDK = "codex"
	SDKPi     SDK = "pi"
	SDKCustom SDK = "custom"
)

// The tools that the adapter offers over MCP.
const (
	ToolBash  = "bash"
	ToolRead  = "read"
	ToolWrite = "write"
	ToolLs    = "ls"
	ToolSay   = "say"
	ToolAsk   = "ask"
)

// Tools lists every tool's name.
func Tools() []string {
	return []string{ToolBash, ToolRead, ToolWrite, ToolLs, ToolSay, ToolAsk}
}

// ToolArguments lists the names of a tool's arguments, the main one first.
func ToolArguments(tool string) []string {
	return map[string][]string{
		ToolBash: {"command", "timeout"}, ToolRead: {"path"}, ToolWrite: {"path", "content"}, ToolLs: {"path"}, ToolSay: {"text"}, ToolAsk: {"text"},
	}[tool]
}

// StatusReady is the health status of a brain that can take a turn.
const StatusReady = "ready"

// TurnRequest is the body of POST /turn.
type TurnRequest struct {
	ContractVersion string     `json:"contract_version"`
	TurnID          string     `json:"turn_id"`
	Attempt         int        `json:"attempt"`
	Input           []Input    `json:"input"`
	Config          TurnConfig `json:"config"`
}

// Input is one message for the agent.
type Input struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// TurnConfig is the run configuration that accompanies each turn.
type TurnConfig struct {
	Model           string `json:"model"`
	SystemPrompt    string `json:"system_prompt"`
	MCPEndpoint     string `json:"mcp_endpoint"`
	StateDir        string `json:"state_dir"`
	Resume          bool   `json:"resume"`
	MaxTurns        int    `json:"max_turns"`
	DeadlineSeconds int    `json:"deadline_s"`
	// EndpointProfile is nil for an organisation that has its own key.
	EndpointProfile *EndpointProfile `json:"endpoint_profile,omitempty"`
}

// EndpointProfile says where the model is, and which variable holds its key.
type EndpointProfile struct {
	Mode    string `json:"mode"`
	BaseURL string `json:"base_url"`
	AuthEnv string `json:"auth_env"`
}
