package testbrain

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

type journal struct {
	Messages []object
	Turn     string
	Start    int
}

func (a *agent) statePath() string {
	switch {
	case a.is("state-in-home"):
		return filepath.Join(os.Getenv("HOME"), "history.json")
	case a.is("state-outside-journal"), a.is("needs-resume-flag"):
		return filepath.Join(a.request.Config.StateDir, "history.json")
	case a.is("state-in-project"):
		return fmt.Sprintf("history-%x.json", sha256.Sum256([]byte(a.request.Config.StateDir)))
	case a.is("names-state-by-path"):
		return filepath.Join(a.request.Config.StateDir, "journal", fmt.Sprintf("%x.json", sha256.Sum256([]byte(a.request.Config.StateDir))))
	case a.is("journal-is-a-file"):
		return filepath.Join(a.request.Config.StateDir, "journal")
	}
	return filepath.Join(a.request.Config.StateDir, "journal", "history.json")
}

func (a *agent) load() error {
	if a.is("clears-state-dir") {
		_ = os.RemoveAll(filepath.Join(a.request.Config.StateDir, "spool"))
	}
	if a.is("remembers-nothing") || a.is("meant-to-forget") || !a.request.Config.Resume && !a.is("state-in-home") && !a.is("state-in-project") && !a.is("state-outside-journal") {
		return nil
	}
	saved, err := os.ReadFile(a.statePath())
	if err != nil && a.is("trusts-resume") {
		return err
	}
	if a.is("loses-signatures") && a.served.Load() == 0 {
		saved = regexp.MustCompile(`"signature":"\w*"`).ReplaceAll(saved, []byte(`"signature":""`))
	}
	var history journal
	a.resumed = json.Unmarshal(saved, &history) == nil
	a.messages, a.savedTurn, a.turnStart = history.Messages, history.Turn, history.Start
	return nil
}

// rewind drops what an earlier attempt has saved, or reports that it has finished the turn.
func (a *agent) rewind() (finished bool) {
	if a.request.Attempt > 1 && a.is("retry-drops-replies") && a.savedTurn != a.request.TurnID {
		a.messages = slices.DeleteFunc(a.messages, func(message object) bool { return message["role"] == "assistant" })
	}
	switch {
	case a.savedTurn != a.request.TurnID, a.is("never-rewinds"):
		a.turnStart = len(a.messages)
	case a.is("skips-finished-turn"):
		return true
	case !a.is("trusts-first-attempt"):
		a.messages = a.messages[:a.turnStart]
	}
	return false
}

func (a *agent) save() error {
	if a.is("key-in-state") {
		_ = os.WriteFile(filepath.Join(a.request.Config.StateDir, "settings.json"), []byte(os.Getenv("ANTHROPIC_API_KEY")), 0o600)
	}
	content, _ := json.Marshal(journal{a.messages, a.request.TurnID, a.turnStart})
	err := errors.Join(os.MkdirAll(filepath.Dir(a.statePath()), 0o700), os.WriteFile(a.statePath(), content, 0o600))
	if a.is("saves-quietly") {
		return nil
	}
	return err
}
