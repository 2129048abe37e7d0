package validate

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/skills"
)

func platformChecks(trials trials) []Check {
	return []Check{{
		ID: "platform.managed", Level: Should, Needs: []string{"turn.warm"}, Managed: true,
		Rule: "With a managed `endpoint_profile`, which a new organisation has, requests go to its `base_url`, with its key and the model's full name.",
		Fix: "When `config.endpoint_profile.mode` is `managed`, call its `base_url`, send the variable that its `auth_env` names as a bearer token, " +
			"and keep the prefix of `config.model`. No other key is set then. `oc runtime dev --managed` shows such a turn.",
		judge: on(trials.managed, (*managedTrial).routed),
	}, {
		ID: "platform.state-dir", Level: Should, Needs: []string{"turn.warm"}, Managed: true,
		Rule: "The brain works in production's `state_dir`: `journal/` is already a folder, `resume` is true on the first turn, and the adapter's own files are there.",
		Fix: localrun.JournalFix + " Start a new conversation if your own file is not there, whatever `resume` says. " +
			"Leave `brain.log`, `brain.pid`, `brain.lock`, `skills.digest`, `skills-versions/` and `spool/` to the adapter.",
		judge: on(trials.stateDir, (*stateDirTrial).worked),
	}, {
		ID: "platform.skills", Level: Should, Needs: []string{"turn.completes"}, Managed: true,
		Rule: "With `agent.skills`, each skill's name and description reach the model, from where the platform delivers them.",
		Fix: "Load the skills in `state_dir/journal/.claude/skills`, which is `OC_SKILLS_DIR`, or for pi in `state_dir/journal/.agents/skills`. " +
			"With their own tools off, Claude and pi may list none, so put the list in the system prompt. `src/skills.*` of their starters does. " +
			"An SDK may also drop or cut a description that is a number, or holds `---`.",
		judge: skillsReachModel(trials),
	}}
}

// managedTrial runs two turns on the platform's model credit, and one after a lost box.
type managedTrial struct {
	traits
	model string
	turns []*turn
}

func (t *managedTrial) stage(h *harness) {
	if t.traits, t.model = h.traits, route.ManagedModel(h.rig.Agent.Model); !h.callsModel {
		return
	}
	profile := h.rig.Gateway.Profile()
	sent := fmt.Sprintf("with the model %q and a managed endpoint_profile, whose base_url is %s and whose auth_env is %s", t.model, profile.BaseURL, profile.AuthEnv)
	if t.turns = []*turn{h.run(turnSpec{sent: sent})}; t.turns[0].unfinished() == nil {
		t.turns = append(t.turns, h.run(turnSpec{sent: "a second turn " + sent}), h.runAfterLoss(turnSpec{sent: "to a new process, " + sent}))
	}
}

func (t *managedTrial) routed() *finding {
	found := t.withoutModel().inapplicable()
	for _, played := range t.turns {
		found = cmp.Or(found, played.misrouted(t.model).unless("turn.config", "turn.unknown-fields", "state.restore"))
	}
	return found
}

func (t *turn) misrouted(model string) *finding {
	unfinished := t.unfinished()
	if t.refused != nil && (t.refused.Rule.Managed() || unfinished != nil) {
		return t.refused.finding().with(func(f *finding) { f.sent, f.fix = t.sent, "" })
	}
	return cmp.Or(unfinished, otherModelAsked(t.sent, t.requests, model))
}

// stateDirTrial begins in production's state directory, and goes on after a lost box.
type stateDirTrial struct {
	memory
	first, restored *turn
	// removed is one of the adapter's files that the first turn took away.
	removed string
}

func (t *stateDirTrial) stage(h *harness) {
	h.rig.Skills = cmp.Or(h.rig.Skills, &skills.Bundle{})
	const sent = `a first turn with "resume": true, since journal/ is a folder in state_dir, beside the adapter's files`
	if t.first = h.run(t.plant(h, sent)); t.first.unfinished() != nil {
		return
	}
	for _, name := range adapterFiles() {
		if _, err := os.Lstat(filepath.Join(h.rig.StateDir, name)); err != nil {
			t.removed = name
		}
	}
	t.restored = h.runAfterLoss(turnSpec{sent: "the next turn in that state_dir, to a new process"})
}

// adapterFiles are the entries of state_dir that the adapter needs from one turn to the next.
func adapterFiles() []string {
	return []string{contract.SpoolName, contract.DigestName, contract.PIDName, contract.LogName}
}

func (t *stateDirTrial) worked() *finding {
	switch found := t.first.unfinished(); {
	case found != nil:
		return found
	case t.removed != "":
		return breach(t.first.sent, "the adapter's files are left alone", "state_dir/%s is gone", t.removed)
	}
	found := t.restored.unfinished()
	if found == nil && t.expected && !t.recalls(t.restored) {
		found = breach(t.restored.sent, recalled, "the earlier conversation is gone")
	}
	return found.unless("state.restore")
}

// skillsTrial delivers the project's skills with descriptions that are in none of its files.
type skillsTrial struct {
	bundle *skills.Bundle
	turn   *turn
}

func (t *skillsTrial) stage(h *harness) {
	t.bundle = &skills.Bundle{}
	for _, skill := range listedSkills(h.rig.Skills) {
		text := fmt.Sprintf("---\nname: %q\ndescription: Use it for %s.\n---\nSay hello.\n", skill.Name, newMarker())
		t.bundle.Files = append(t.bundle.Files, skills.File{Path: path.Join(skill.Name, skills.ManifestName), Text: text})
	}
	h.rig.Skills = t.bundle
	t.turn = h.run(turnSpec{sent: "with skills whose descriptions differ from those in the project's folder"})
}

func skillsReachModel(trials trials) judge {
	return func(c *checkRun) *finding {
		switch {
		case c.Config.Agent.Skills != "" && contract.SkillsLink(c.Config.SDK) == "":
			return skip("sdk: %s takes no skills", c.Config.SDK).inapplicable()
		case c.Subject == SubjectImage && c.Skills == nil:
			return skip("an image carries no skills; `push` gives it those of agent.skills").inapplicable()
		case len(listedSkills(c.Skills)) == 0:
			return skip("there is no skill in agent.skills to tell the model of").inapplicable()
		}
		return each(
			on(trials.first, func(t *firstTrial) *finding { return cmp.Or(t.withoutModel(), t.turn.lacksSkill(c.Skills)) }),
			also(trials.warm, func(t *warmTrial) *finding {
				return cmp.Or(t.second.losesSkill(c.Skills), t.restored.losesSkill(c.Skills))
			}),
			on(trials.skills, func(t *skillsTrial) *finding { return cmp.Or(t.turn.unfinished(), t.turn.lacksSkill(t.bundle)) }),
		)(c)
	}
}

func listedSkills(bundle *skills.Bundle) []skills.Skill {
	if bundle == nil {
		return nil
	}
	return slices.DeleteFunc(bundle.Skills(), func(s skills.Skill) bool { return s.Unlisted == "true" })
}

// losesSkill is for a later turn, whose earlier conversation a provider may hold.
func (t *turn) losesSkill(bundle *skills.Bundle) *finding {
	if t == nil || len(t.requests) == 0 || t.requests[0].Continues {
		return nil
	}
	return t.lacksSkill(bundle)
}

// lacksSkill goes by the start of a description, and by its letters alone: SDKs shorten, wrap and escape it.
func (t *turn) lacksSkill(bundle *skills.Bundle) *finding {
	text := allText(t.requests)
	heard := lettersOf(text) + lettersOf(html.UnescapeString(text))
	for _, skill := range listedSkills(bundle) {
		start, _, _ := strings.Cut(strings.TrimSpace(skill.Description), "\n")
		start = fmt.Sprintf("%.60s", start)
		expected := fmt.Sprintf("the skill %s and its description, %q, in the model's request", skill.Name, start)
		if !strings.Contains(text, skill.Name) {
			return breach(t.sent, expected, "that name is not there")
		} else if !strings.Contains(heard, lettersOf(start)) {
			return breach(t.sent, expected, "that description is not there")
		}
	}
	return nil
}

func lettersOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "")
}

// allText has every string of the requests, wherever it stands.
func allText(requests []gateway.Request) string {
	var texts []string
	for _, request := range requests {
		texts = append(texts, request.JSON.Strings()...)
	}
	return strings.Join(texts, "\n")
}
