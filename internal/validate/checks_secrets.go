package validate

import (
	"bytes"
	"cmp"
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
	atRest := func(place string) *finding {
		if place == "" {
			return nil
		}
		return breach("", "the model key in no file", "it is in %s", place)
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
			on(trials.first, func(t *firstTrial) *finding { return atRest(t.keyAt) }),
			also(trials.failure, func(t *failureTrial) *finding { return atRest(t.keyAt) }),
		),
	}}
}

// maxSearchedBytes is how much of each file is searched for the key.
const maxSearchedBytes = 32 << 20

// findKey ends the brain, so that its log is whole, and names a place where it left the key.
func (h *harness) findKey() (place string) {
	h.rig.KillBrain()
	holdsKey := func(path string) bool {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		content, _ := io.ReadAll(io.LimitReader(file, maxSearchedBytes))
		return bytes.Contains(content, []byte(h.rig.Gateway.Placeholder()))
	}
	if holdsKey(h.rig.Log) {
		return "the brain's log"
	}
	_ = filepath.WalkDir(h.rig.StateDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && holdsKey(path) {
			place = "state_dir" + path[len(h.rig.StateDir):]
			return fs.SkipAll
		}
		return nil
	})
	return place
}
