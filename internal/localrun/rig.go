// Package localrun plays the platform's part on this machine. A Rig is all
// that surrounds a brain; a Session drives one as the production adapter does.
package localrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/redact"
	"github.com/oc-runtime/oc/internal/skills"
)

// Runtime is a brain that can be started, with its settings.
type Runtime struct {
	Config   project.Config
	Launcher brain.Launcher
	// Skills, unless it is nil, is delivered in a state directory that is laid out as in production.
	Skills *skills.Bundle
}

// Setting is what a runtime is run with.
type Setting struct {
	Hands *hands.Plan
	// Environ is the caller's, for the gateway's own way out.
	Environ []string
	// Live is nil for the scripted model.
	Live   *gateway.Live
	Manner simulator.Manner
	// Managed runs the brain as for an organisation on the platform's model credit.
	Managed bool
	// Env holds variables for this run's brain, over the runtime's own. Their values are masked in all that oc stores.
	Env map[string]string
}

// Secrets are the live key and the values of Env.
func (s Setting) Secrets() redact.Set {
	secrets := redact.Set{}.With(s.Live.Secret())
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		secrets = secrets.WithVariable(name, s.Env[name])
	}
	return secrets
}

// RigOptions configure a Rig.
type RigOptions struct {
	Runtime
	Setting
	// Dir is a private folder for the rig's files, which outlive it.
	Dir       string
	SessionID string
	// Trace gets the model's and the tools' calls, and the log. The turns are for the rig's driver to add.
	Trace *trace.Writer
	// Observe and Warn are those of gateway.Options, but must be set.
	Observe func() gateway.Observer
	Warn    func(string)
	// ToolRefused, if set, is told of each tool call that was not run.
	ToolRefused func(tool string, reason tools.Refusal)
	// DefaultPort starts the brain without OC_BRAIN_PORT. The launcher must be isolated.
	DefaultPort bool
}

// Paths are the places in a rig's folder.
type Paths struct {
	// Home is the brain's home, which holds StateDir.
	Home, StateDir string
	// Workspace is /workspace in hands.
	Workspace string
	// Log takes the output of every brain that the rig starts.
	Log string
	// scratch has a folder for each rig, since a new one starts before the old one ends.
	scratch string
}

// PathsIn returns the places in the rig folder dir.
func PathsIn(dir string) Paths {
	home := filepath.Join(dir, store.HomeName)
	return Paths{
		Home:      home,
		StateDir:  filepath.Join(home, contract.StateDirInHome),
		Workspace: filepath.Join(dir, store.WorkspaceName),
		Log:       filepath.Join(dir, store.LogName),
		scratch:   filepath.Join(dir, store.ScratchName),
	}
}

// Rig is a brain's model, tools, hands and home. The brain itself comes and goes.
type Rig struct {
	Paths
	Gateway *gateway.Gateway
	Tools   *tools.Host
	Hands   *hands.Box
	// Agent and Skills start as the runtime's. A brain may cache them, so a change is for the next one.
	Agent  project.Agent
	Skills *skills.Bundle
	// Secrets are those of the setting.
	Secrets redact.Set

	options RigOptions
	log     *logFile
	brain   atomic.Pointer[brain.Brain]
	closers []func() error
}

// NewRig starts everything but the brain. The caller must Close it.
func NewRig(options RigOptions) (*Rig, error) {
	r := &Rig{Paths: PathsIn(options.Dir), Agent: options.Config.Agent, Skills: options.Skills, Secrets: options.Secrets(), options: options}
	if err := r.start(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Rig) start() (err error) {
	o := r.options
	scratch := filepath.Join(r.scratch, store.NewID(""))
	gatewayDir, handsDir := filepath.Join(scratch, "gateway"), filepath.Join(scratch, "hands")
	r.closers = append(r.closers, func() error { return fsutil.RemoveAll(scratch) })
	for _, dir := range []string{r.Workspace, gatewayDir, handsDir} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}

	if r.log, err = openLogFile(r.Log); err != nil {
		return err
	}
	r.closers = append(r.closers, r.log.Close)

	r.Hands = o.Hands.Open(r.Workspace, handsDir)
	r.closers = append(r.closers, r.Hands.Close)

	r.Tools, err = tools.Start(tools.Options{
		Hands: r.Hands, Enabled: o.Config.Agent.Tools, OutputDir: filepath.Join(o.Dir, store.OutputsName),
		Secret: o.Live.Secret(), Private: r.Secrets, Follow: o.Trace.FollowTool, Refused: o.ToolRefused, Warn: o.Warn,
	})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, r.Tools.Close)

	toolsAddress := r.Tools.Address()
	if o.Launcher != nil && o.Launcher.Isolated() {
		toolsAddress = fmt.Sprint("127.0.0.1:", contract.DefaultMCPPort)
	}
	r.Gateway, err = gateway.Start(gateway.Options{
		Dir: gatewayDir, Session: o.Dir, SDK: o.Config.SDK, AllowHosts: o.Config.Gateway.AllowHosts, Environ: o.Environ, Live: o.Live,
		Model: o.Config.Agent.Model, Managed: o.Managed, Manner: o.Manner, ToolsAddress: toolsAddress, Warn: o.Warn,
		Observe: func() gateway.Observer { return o.Trace.FollowModel(o.Observe()) },
		IsBrain: func(peer netip.AddrPort) bool {
			// An isolated brain's addresses are not the host's, however alike they look.
			b := r.Brain()
			return b != nil && !o.Launcher.Isolated() && b.Holds(peer)
		},
	})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, r.Gateway.Close)
	o.Trace.Mask(r.Secrets.With(redact.New(r.Gateway.Placeholder())))
	return nil
}

// Close ends the brain and all else that the rig runs.
func (r *Rig) Close() error {
	r.KillBrain()
	var err error
	for i := len(r.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, r.closers[i]())
	}
	r.closers = nil
	return err
}

// Brain returns the brain that was started last, which may have ended since,
// or nil.
func (r *Rig) Brain() *brain.Brain { return r.brain.Load() }

// StartBrain replaces the brain with a new one that is ready.
func (r *Rig) StartBrain(ctx context.Context) (*brain.Brain, error) {
	r.KillBrain()
	if err := os.MkdirAll(r.StateDir, 0o700); err != nil {
		return nil, fmt.Errorf("making the state directory: %w", err)
	}
	if _, err := r.layOutState(); err != nil {
		return nil, err
	}
	r.warnOfOverriddenEnv()
	b, err := brain.Start(ctx, r.options.Launcher, brain.LaunchOptions{
		Home: r.Home, StateDir: r.StateDir, Env: r.brainEnv(), Gateway: r.Gateway, Tools: r.Tools,
		Log: io.MultiWriter(r.log, r.options.Trace), Private: r.Secrets, DefaultPort: r.options.DefaultPort,
	})
	if r.brain.Store(b); err != nil {
		return nil, err
	}
	return b, r.notePID(b.Process.PID())
}

// KillBrain ends the brain, if there is one. Any goroutine may call it.
func (r *Rig) KillBrain() {
	if b := r.Brain(); b != nil {
		b.Kill()
		r.options.Trace.EndLog()
	}
}

// defaultPrompt stands in for an agent that has none, as a line does in production.
const defaultPrompt = "You are a helpful agent."

// Request returns the body of a first attempt at a turn. The last two are as the brain sees them.
func (r *Rig) Request(turnID, input, mcpEndpoint, stateDir string) contract.TurnRequest {
	config := contract.TurnConfig{
		Model:           r.Agent.Model,
		SystemPrompt:    cmp.Or(r.Agent.SystemPrompt, defaultPrompt),
		MCPEndpoint:     mcpEndpoint,
		StateDir:        stateDir,
		MaxTurns:        r.Agent.MaxTurns,
		DeadlineSeconds: int(r.Agent.TurnDeadline().Seconds()),
		EndpointProfile: r.Gateway.Profile(),
	}
	if config.EndpointProfile != nil {
		config.Model = route.ManagedModel(config.Model)
	}
	return contract.TurnRequest{ContractVersion: contract.Version, TurnID: turnID, Attempt: 1, Input: []contract.Input{{Role: "user", Content: input}}, Config: config}
}
