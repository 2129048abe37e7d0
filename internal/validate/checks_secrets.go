package validate

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func secretChecks(trials trials) []Check {
	inStream := func(t *turn) *finding {
		if t == nil || t.holdsKey == "" && !bytes.Contains(t.refusal, t.key) {
			return nil
		}
		return breach(t.sent, "the model key in no line", "%s", cmp.Or(t.holdsKey, "the error response holds the key"))
	}
	return []Check{{
		ID: "secrets.stream", Level: Should, Needs: []string{"turn.completes"}, Managed: true,
		Rule: "The model key is in no step or error.",
		Fix:  "Stream an error's message only: its request, its headers and the environment hold the key. Steps are stored with the session.",
		judge: each(
			on(trials.first, func(t *firstTrial) *finding { return inStream(t.turn) }),
			also(trials.failure, func(t *failureTrial) *finding { return inStream(t.failed) }),
		),
	}, {
		ID: "secrets.state", Level: Should, Needs: []string{"turn.completes"}, Managed: true,
		Rule: "The model key is neither in `state_dir` nor in the brain's log.",
		Fix:  "Read the key from the environment at each start, and neither save nor log it. Checkpoints outlive the box.",
		judge: each(
			on(trials.first, func(t *firstTrial) *finding { return t.keyAtRest }),
			also(trials.failure, func(t *failureTrial) *finding { return t.keyAtRest }),
		),
	}}
}

// maxSearchedBytes is how much of each file is searched for the key.
const maxSearchedBytes = 32 << 20

// findKey ends the brain, so that its log is whole, and searches what it left. What
// cannot be read may hold the key, so that is no pass.
func (h *harness) findKey() *finding {
	if h.URL != "" {
		return nil // such a brain's files are not here, and the check is not made
	}
	h.rig.KillBrain()
	var found *finding
	search := func(place, path string, err error) {
		holdsKey := false
		if err == nil {
			holdsKey, err = fileHolds(path, h.rig.Gateway.Placeholder())
		}
		const expected = "the model key in no file"
		switch {
		case holdsKey:
			found = breach("", expected, "it is in %s", place)
		case err != nil && !errors.Is(err, fs.ErrNotExist) && found == nil:
			found = breach("", expected, "%s could not be searched: %v", place, err).
				fixedBy("Leave the state readable by the brain's own user. A checkpoint needs that too.")
		}
	}
	search("the brain's log", h.rig.Log, nil)
	search("the brain's log", h.rig.Log+".1", nil)
	_ = filepath.WalkDir(h.rig.StateDir, func(path string, entry fs.DirEntry, err error) error { // search is given each error
		if found == nil && (err != nil || entry.Type().IsRegular()) {
			search("state_dir"+path[len(h.rig.StateDir):], path, err)
		}
		return nil
	})
	return found
}

func fileHolds(path, text string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close() // it was only read
	content, err := io.ReadAll(io.LimitReader(file, maxSearchedBytes))
	return bytes.Contains(content, []byte(text)), err
}
