// Package localrun plays the platform's part on this machine. A Rig is all
// that surrounds a brain; a Session drives one as the production adapter does.
package localrun

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/tools"
	"github.com/oc-runtime/oc/internal/project"
)

// Runtime is a brain that can be started, with its settings.
type Runtime struct {
	Config   project.Config
	Launcher brain.Launcher
}

// Setting is what a runtime is run with.
type Setting struct {
	Hands *hands.Plan
	// Environ is the caller's, for the gateway's own way out.
	Environ []string
	// Live is nil for the scripted model.
	Live   *gateway.Live
	Manner simulator.Manner
}

// RigOptions configure a Rig.
type RigOptions struct {
	Runtime
	Setting
	// Dir is a private folder for the rig's files, which outlive it.
	Dir   string
	Model gateway.Observer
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
	home := filepath.Join(dir, "home")
	return Paths{
		Home:      home,
		StateDir:  filepath.Join(home, contract.StateDirInHome),
		Workspace: filepath.Join(dir, store.WorkspaceName),
		Log:       filepath.Join(dir, "brain.log"),
		scratch:   filepath.Join(dir, store.ScratchName),
	}
}

// Rig is a brain's model, tools, hands and home. The brain itself comes and goes.
type Rig struct {
	Paths
	Gateway *gateway.Gateway
	Tools   *tools.Host
	Hands   *hands.Box

	options RigOptions
	log     *logFile
	brain   atomic.Pointer[brain.Brain]
	closers []func() error
}

// NewRig starts everything but the brain. The caller must Close it.
func NewRig(options RigOptions) (*Rig, error) {
	r := &Rig{Paths: PathsIn(options.Dir), options: options}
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
		Secret: o.Live.Secret(), Refused: o.ToolRefused, Warn: o.Model.Warn,
	})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, r.Tools.Close)

	r.Gateway, err = gateway.Start(gateway.Options{
		Dir: gatewayDir, Session: o.Dir, SDK: o.Config.SDK, AllowHosts: o.Config.Gateway.AllowHosts, Environ: o.Environ, Live: o.Live,
		Manner: o.Manner, Observer: o.Model,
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
	b, err := brain.Start(ctx, r.options.Launcher, brain.LaunchOptions{
		Home: r.Home, StateDir: r.StateDir, Gateway: r.Gateway, Tools: r.Tools, Log: r.log, DefaultPort: r.options.DefaultPort,
	})
	r.brain.Store(b)
	return b, err
}

// KillBrain ends the brain, if there is one. Any goroutine may call it.
func (r *Rig) KillBrain() {
	if b := r.Brain(); b != nil {
		b.Kill()
	}
}

// Request returns the body of a first attempt at a turn, for the given brain.
func (r *Rig) Request(b *brain.Brain, turnID, input string) contract.TurnRequest {
	return NewRequest(r.options.Config.Agent, turnID, input, b.MCPEndpoint, b.StateDir)
}

// NewRequest returns the body of a first attempt at a turn.
func NewRequest(agent project.Agent, turnID, input, mcpEndpoint, stateDir string) contract.TurnRequest {
	return contract.TurnRequest{
		ContractVersion: contract.Version,
		TurnID:          turnID,
		Attempt:         1,
		Input:           []contract.Input{{Role: "user", Content: input}},
		Config: contract.TurnConfig{
			Model:           agent.Model,
			SystemPrompt:    agent.SystemPrompt,
			MCPEndpoint:     mcpEndpoint,
			StateDir:        stateDir,
			MaxTurns:        agent.MaxTurns,
			DeadlineSeconds: int(agent.TurnDeadline().Seconds()),
		},
	}
}
