package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// Expect is what a turn should come to.
type Expect struct {
	YieldReason contract.YieldReason `yaml:"yield_reason,omitempty"`
	Says        Matches              `yaml:"says,omitempty"`
	Files       map[string]Matches   `yaml:"files,omitempty"`
	// Calls are made in this order, and Never not at all.
	Calls []CallPattern `yaml:"calls,omitempty"`
	Never []CallPattern `yaml:"never,omitempty"`
	Sent  *Sent         `yaml:"sent,omitempty"`
	// The limits are nil if there is none.
	MaxTokens     *int64 `yaml:"max_tokens,omitempty"`
	MaxModelCalls *int   `yaml:"max_model_calls,omitempty"`
	// MaxProcesses counts those of the brain that it did not start with.
	MaxProcesses *int `yaml:"max_processes,omitempty"`
}

// Sent is what the turn's last main request should hold. A text in Tools is a whole name.
type Sent struct {
	System  Matches `yaml:"system,omitempty"`
	History Matches `yaml:"history,omitempty"`
	// Once are texts that the user's messages do not repeat.
	Once  Matches `yaml:"once,omitempty"`
	Model Matches `yaml:"model,omitempty"`
	Tools Matches `yaml:"tools,omitempty"`
}

// CallPattern describes a tool call. A file may give the tool's name alone.
type CallPattern struct {
	Tool     string             `yaml:"tool"`
	Args     map[string]Matches `yaml:"args,omitempty"`
	ExitCode *int               `yaml:"exit_code,omitempty"`
	Result   Matches            `yaml:"result,omitempty"`
}

type callMapping CallPattern

// TypeOf implements yamlfile.Either.
func (CallPattern) TypeOf(kind yaml.Kind) reflect.Type {
	if kind == yaml.ScalarNode {
		return reflect.TypeFor[string]()
	}
	return reflect.TypeFor[callMapping]()
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *CallPattern) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&p.Tool)
	}
	return node.Decode((*callMapping)(p))
}

func (p CallPattern) String() string {
	var facts []string
	for _, name := range slices.Sorted(maps.Keys(p.Args)) {
		facts = append(facts, fmt.Sprint(name, " ", p.Args[name]))
	}
	if p.ExitCode != nil {
		facts = append(facts, fmt.Sprint("exit code ", *p.ExitCode))
	}
	if p.Result != nil {
		facts = append(facts, fmt.Sprint("result ", p.Result))
	}
	return strings.TrimSuffix(p.Tool+" with "+strings.Join(facts, ", "), " with ")
}

func (e *Expect) check(file *yamlfile.File, path string) error {
	keys := func(more ...string) []string { return append(strings.Split(path, "."), more...) }
	err := e.Says.check(file, keys("says")...)
	if e.YieldReason != "" {
		err = cmp.Or(err, yamlfile.OneOf(file, path+".yield_reason", &e.YieldReason, contract.YieldReasons()...))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Files)) {
		err = cmp.Or(err, e.Files[name].check(file, keys("files", name)...))
	}
	for i := range e.Calls {
		err = cmp.Or(err, e.Calls[i].check(file, path+".calls."+strconv.Itoa(i)))
	}
	for i := range e.Never {
		err = cmp.Or(err, e.Never[i].check(file, path+".never."+strconv.Itoa(i)))
	}
	if s := e.Sent; s != nil {
		err = cmp.Or(err, s.System.check(file, keys("sent", "system")...), s.History.check(file, keys("sent", "history")...),
			s.Once.check(file, keys("sent", "once")...), s.Model.check(file, keys("sent", "model")...), s.Tools.check(file, keys("sent", "tools")...))
	}
	switch {
	case err != nil:
		return err
	case e.Sent != nil && slices.ContainsFunc(e.Sent.Once, func(m Match) bool { return m.Not != nil }):
		return file.Errorf(path+".sent.once", "once cannot count a `not`").Hint("give a text or a regex; `history: {not: …}` rules one out")
	case e.MaxProcesses != nil && *e.MaxProcesses < 0:
		return file.Errorf(path+".max_processes", "max_processes cannot be negative").Hint("give 0 if the turn must leave none behind")
	case e.MaxTokens != nil && *e.MaxTokens < 0:
		return file.Errorf(path+".max_tokens", "max_tokens cannot be negative").Hint("give the most tokens that the turn may take")
	case e.MaxModelCalls != nil && *e.MaxModelCalls < 0:
		return file.Errorf(path+".max_model_calls", "max_model_calls cannot be negative").Hint("give the most requests that the turn may make")
	}
	return e.checkConsistent(file, path)
}

// checkConsistent finds a call that is both wanted and ruled out.
func (e *Expect) checkConsistent(file *yamlfile.File, path string) error {
	for i, never := range e.Never {
		if slices.ContainsFunc(e.Calls, func(call CallPattern) bool {
			return reflect.DeepEqual(never, call) || reflect.DeepEqual(never, CallPattern{Tool: call.Tool})
		}) {
			return file.Errorf(path+".never."+strconv.Itoa(i), "never rules out a call of %s that calls expects", never.Tool).Hint("narrow it with args, or remove one of the two")
		}
	}
	return nil
}

// check refuses a pattern that no call can match: under never, that would always pass.
func (p *CallPattern) check(file *yamlfile.File, path string) error {
	switch {
	case !slices.Contains(contract.Tools(), p.Tool): // in its exact case, since Write and Bash are Claude's own
		return file.Errorf(path+".tool", "the platform has no tool %.80q", p.Tool).
			Hint("use one of: %s. A tool that the brain runs itself is not seen here; `sent: {tools: {not: NAME}}` rules one out", strings.Join(contract.Tools(), ", "))
	case p.ExitCode == nil:
	case p.Tool != contract.ToolBash:
		return file.Errorf(path+".exit_code", "%s has no exit code", p.Tool).Hint("only bash has; for another tool, match its result")
	case *p.ExitCode < 0 || *p.ExitCode > 255:
		return file.Errorf(path+".exit_code", "exit_code cannot be %d", *p.ExitCode).Hint("give a number from 0 to 255")
	}
	keys, known := strings.Split(path, "."), contract.ToolArguments(p.Tool)
	for _, name := range slices.Sorted(maps.Keys(p.Args)) {
		at := slices.Concat(keys, []string{"args", name})
		if !slices.Contains(known, name) {
			return file.ErrorAt(at, "%s has no argument %.80q", p.Tool, name).Hint("did you mean %q? It has: %s", problem.Nearest(name, known), strings.Join(known, ", "))
		}
		if err := p.Args[name].check(file, at...); err != nil {
			return err
		}
	}
	return p.Result.check(file, append(keys, "result")...)
}
