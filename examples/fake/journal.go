package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const journalVersion = 1

// journal is the conversation. It lives in state_dir/journal, whose presence
// tells the platform that there is a session to resume.
type journal struct {
	Version  int       `json:"version"`
	Messages []message `json:"messages"`
	// TurnID is the latest turn, and TurnStart the index of its first message.
	TurnID    string `json:"turn_id"`
	TurnStart int    `json:"turn_start"`

	path string
}

// openJournal returns the conversation before a turn. The platform retries a
// turn under the same ID, so what an earlier attempt added is dropped.
func openJournal(stateDir, turnID string) (*journal, error) {
	j := &journal{Version: journalVersion, path: filepath.Join(stateDir, "journal", "messages.json")}
	saved, err := os.ReadFile(j.path)
	if err == nil {
		err = json.Unmarshal(saved, j)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading %s: %w", j.path, err)
	}
	if j.Version != journalVersion {
		return nil, fmt.Errorf("%s has format %d, and this brain reads only %d", j.path, j.Version, journalVersion)
	}
	if j.TurnID == turnID {
		j.Messages = j.Messages[:j.TurnStart]
	}
	j.TurnID, j.TurnStart = turnID, len(j.Messages)
	return j, nil
}

// add leaves out blank text and an empty message, which the API would refuse from then on.
func (j *journal) add(role string, content []object) {
	content = slices.DeleteFunc(slices.Clone(content), func(block object) bool {
		text, isText := block["text"].(string)
		return isText && strings.TrimSpace(text) == ""
	})
	if len(content) > 0 {
		j.Messages = append(j.Messages, message{role, content})
	}
}

// save replaces the file in one step, so a crash leaves the old or the new.
func (j *journal) save() error {
	content, err := json.Marshal(j)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(j.path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(j.path+".new", j.path)
}
