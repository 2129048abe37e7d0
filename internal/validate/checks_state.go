package validate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/localrun/translate"
)

func stateChecks(trials trials) []Check {
	return []Check{{
		ID: "state.restore", Level: Must, Needs: []string{"turn.warm"}, Managed: true,
		Rule: "Killed, with everything in its home but `state_dir` wiped, the brain carries the earlier conversation, or a provider's id for it, " +
			"to the model. Only with `validate.stateless` may it remember nothing at all.",
		Fix: "Save the conversation under `config.state_dir` before sending `done`, and load it from there. " +
			"Point the SDK's own folder there too: `CLAUDE_CONFIG_DIR`, `CODEX_HOME`.",
		judge: on(trials.warm, func(t *warmTrial) *finding {
			if !t.callsModel {
				return t.withoutModel()
			}
			switch found := t.restored.unfinished(); {
			case found != nil:
				return found
			case t.recalls(t.restored) && t.savedElsewhere:
				return breach(t.second.sent, "the conversation in a file under state_dir", "the brain saved none there, and remembers through a file of this machine that a lost box would not have")
			case t.recalls(t.restored):
				return nil
			case t.recalls(t.second):
				return breach(t.restored.sent, recalled, "the earlier conversation is gone, though it was there before the restart")
			case t.expected:
				return breach(t.second.sent, recalled, "the brain remembers nothing, even without a restart").
					fixedBy("`input` holds only the new messages, so keep the conversation under `config.state_dir` and send it to the model. " +
						"If this brain is meant to forget, set `validate.stateless: true` in `runtime.yaml`.")
			}
			return nil
		}),
	}, {
		ID: "state.crash", Level: Must, Needs: []string{"turn.completes"}, Managed: true,
		Rule: "Killed in the middle of a turn, the brain completes the same `turn_id` on the second attempt.",
		Fix:  "Expect a turn to come again under its `turn_id`. Write state to a new file and rename it, and leave no lock that outlives the process.",
		judge: on(trials.crash, func(t *crashTrial) *finding {
			if t.retry == nil {
				return unheld()
			}
			return t.retry.unfinished()
		}),
	}, {
		ID: "state.resume-flag", Level: Should, Needs: []string{"state.restore"}, Managed: true,
		Rule: "The brain would resume in production too: it keeps `state_dir/journal`, or does not need `resume: true`.",
		Fix:  "Keep the state in `state_dir/journal`, whose presence is what sets `config.resume` in production, or resume whenever there is state.",
		judge: on(trials.warm, func(t *warmTrial) *finding {
			if !t.recalls(t.restored) {
				return skip("the brain is meant to forget").inapplicable()
			} else if t.unflagged == nil {
				return nil
			}
			found := t.unflagged.unfinished()
			if found == nil && !t.recalls(t.unflagged) {
				found = breach(t.unflagged.sent, recalled, "the brain began a new conversation")
			}
			return found
		}),
	}}
}

// warmTrial gives one process two turns, and then loses its box.
type warmTrial struct {
	traits
	memory
	first, second *turn
	restarted     bool
	// savedElsewhere means that whatever the brain remembers is neither in state_dir nor at an allowed host.
	savedElsewhere bool
	// restored is the turn after the loss. If production would not have set
	// config.resume for it, unflagged is the same turn without.
	restored, unflagged *turn
}

func (t *warmTrial) stage(h *harness) {
	t.traits = h.traits
	t.first = h.run(t.plant(h, "the first of two turns"))
	t.second = h.run(turnSpec{sent: "the second of two turns"})
	if t.restarted = h.starts > 1; !h.callsModel || t.restarted || t.second.unfinished() != nil {
		return
	}
	t.savedElsewhere = !h.holdsState() && len(h.Config.Gateway.AllowHosts) == 0
	const sent = "to a new process that has only state_dir"
	err := h.loseBox(func(loseAgain func()) {
		_, noJournal := os.Stat(filepath.Join(h.rig.StateDir, contract.JournalName))
		if t.restored = h.run(turnSpec{sent: sent}); noJournal == nil || !t.recalls(t.restored) {
			return
		}
		loseAgain()
		t.unflagged = h.run(turnSpec{
			sent: sent + `, with "resume": false since there is no journal in it`,
			edit: func(_, config object) { config["resume"] = false },
		})
	})
	if err != nil {
		t.restored = &turn{exchange: unsent(sent, err)}
	}
}

// holdsState reports whether the brain has a file in state_dir. From source, it can also write where no box is lost.
func (h *harness) holdsState() (found bool) {
	err := fs.WalkDir(os.DirFS(h.rig.StateDir), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		adapters := h.rig.Skills != nil && slices.Contains(append(adapterFiles(), contract.LockName, contract.SkillsRootName), top)
		found = found || err == nil && entry.Type().IsRegular() && !adapters
		return err
	})
	return found || err != nil // what cannot be read may be state
}

// loseBox goes through a session's checkpoint, so that just what dev would keep is kept, and then
// calls goOn. Its error is why the brain's state cannot be checkpointed; any other abandons the run.
func (h *harness) loseBox(goOn func(loseAgain func())) error {
	must := func(err error) {
		if err != nil {
			h.abandon(err)
		}
	}
	h.rig.KillBrain()
	log, err := store.New(h.Dir).Create(h.ctx, store.Origin{})
	if must(err); err != nil {
		return err
	}
	defer func() { must(log.Close()) }()
	checkpoint, err := log.Checkpoint(h.rig.Home, translate.Totals{})
	if err != nil {
		return err
	}
	_, err = log.EndTurn(checkpoint)
	must(err)
	lose := func() {
		h.rig.KillBrain()
		must(log.Restore(h.rig.Home))
	}
	lose()
	goOn(lose)
	return nil
}

// runAfterLoss takes a turn to its end in a new box.
func (h *harness) runAfterLoss(spec turnSpec) (t *turn) {
	if err := h.loseBox(func(func()) { t = h.run(spec) }); err != nil {
		return &turn{exchange: unsent(spec.sent, err)}
	}
	return t
}

const recalled = "the first turn's input in the model's request"

// memory tells a brain a secret, to see whether its model hears it again.
type memory struct {
	secret string
	// expected is false of a brain that is meant to forget, or has no model to tell.
	expected bool
}

func (m *memory) plant(h *harness, sent string) turnSpec {
	m.secret, m.expected = newMarker(), h.callsModel && !h.Config.Validate.Stateless
	return turnSpec{sent: sent, input: []string{"Remember " + m.secret + ". " + plainInput}}
}

func (m *memory) recalls(later *turn) bool {
	// Only a turn's first request: a later one may continue no more than that turn.
	return later.modelHeard(m.secret) || slices.ContainsFunc(later.requests[:min(1, len(later.requests))], func(r gateway.Request) bool { return r.Continues })
}

// crashTrial kills a brain in the middle of a turn, after a tool call if it makes one, and sends the turn again.
type crashTrial struct{ retry *turn }

func (t *crashTrial) stage(h *harness) {
	if !h.canHold() {
		return
	}
	id, pause := store.NewID("turn_"), newHold()
	spec := turnSpec{sent: "killed in the middle", edit: func(request, _ object) { request["turn_id"] = id }}
	if h.callsModel && h.callsMCP {
		spec.model = h.play(reply(h.newSampleCall().Reply), pause.before(h.play()))
	} else {
		spec = h.holding(pause, spec)
	}
	running := h.begin(spec)
	held := h.await(pause.reached.done, running.ended, h.Timeout)
	h.rig.KillBrain()
	running.abort()
	running.close()
	if !held {
		return
	}
	t.retry = h.run(turnSpec{sent: "the same turn_id again, after a kill in the middle of it", edit: func(request, _ object) {
		if request["turn_id"] = id; !h.contractOnly {
			request["attempt"] = 2
		}
	}})
}
