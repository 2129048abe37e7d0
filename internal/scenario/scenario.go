// Package scenario reads the files that script a session: each turn's input,
// the model's replies, a fault to inject, and what should come of it.
package scenario

import "time"

// FormatVersion is the newest format that this package reads, and the one it writes.
const FormatVersion = 1

// Scenario is a scripted session.
type Scenario struct {
	// Version may be left out, and is then 1.
	Version int `yaml:"version,omitempty"`
	// Workspace is a folder to copy into hands. In a file it starts at that file's folder, and Load resolves it.
	Workspace string `yaml:"workspace,omitempty"`
	Turns     []Turn `yaml:"turns"`
	// Path is the file that it was loaded from.
	Path string `yaml:"-"`
	// Warnings name what the file is unlikely to mean.
	Warnings []string `yaml:"-"`
}

// Turn is one user message and what follows from it.
type Turn struct {
	Input string `yaml:"input"`
	// Model has an entry for each main model request. Without it, the input drives the model.
	Model  []Reply `yaml:"model,omitempty"`
	Fault  *Fault  `yaml:"fault,omitempty"`
	Expect Expect  `yaml:"expect,omitempty"`
	// Source is nil for a turn that is in no file.
	Source *Source `yaml:"-"`
}

// Reply is the scripted model's answer to one request.
type Reply struct {
	// Thinking comes first. HiddenThinking adds the kinds that show no text, and must go back all the same.
	Thinking       string `yaml:"thinking,omitempty"`
	HiddenThinking bool   `yaml:"hidden_thinking,omitempty"`
	Text           string `yaml:"text,omitempty"`
	// Call and Args are short for a Calls of one.
	Call  string         `yaml:"call,omitempty"`
	Args  map[string]any `yaml:"args,omitempty"`
	Calls []Call         `yaml:"calls,omitempty"`
	// Empty is a reply with no content, and Refusal one in which the model declines.
	Empty   bool          `yaml:"empty,omitempty"`
	Refusal bool          `yaml:"refusal,omitempty"`
	Cut     Cut           `yaml:"cut,omitempty"`
	Delay   time.Duration `yaml:"delay,omitempty"`
	// Error is an HTTP status to fail with.
	Error int `yaml:"error,omitempty"`
	// RetryAfter lets the client try again after an Error. Zero leaves the wait to the client.
	RetryAfter *time.Duration `yaml:"retry_after,omitempty"`
	// Hang holds the request open until the brain gives up.
	Hang bool `yaml:"hang,omitempty"`
	// Optional lets the reply go unused, and its calls unmade.
	Optional bool `yaml:"optional,omitempty"`
}

// Cut is how a reply breaks off: after its text, or inside its last call.
type Cut string

// The provider reports an error, the connection drops, or the model reaches its limit.
const (
	CutError     Cut = "error"
	CutDrop      Cut = "drop"
	CutMaxTokens Cut = "max_tokens"
)

// Call is a tool call by the model, under the tool's bare name.
type Call struct {
	Tool string         `yaml:"call"`
	Args map[string]any `yaml:"args,omitempty"`
}

// ToolCalls returns the reply's calls, however they were written.
func (r Reply) ToolCalls() []Call {
	if r.Call != "" {
		return []Call{{Tool: r.Call, Args: r.Args}}
	}
	return r.Calls
}
