package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
)

const (
	historyType   = "application/vnd.opencomputer.runtime.channel-history+json"
	historyFormat = 1
	// maxHistory is the number of moves that a channel remembers.
	maxHistory = 200
)

// Action is how a channel came to point where it does.
type Action string

// Found is for a tag that another tool had set.
const (
	Promoted   Action = "promote"
	RolledBack Action = "rollback"
	Found      Action = "found"
)

// Step is one move in a channel's history.
type Step struct {
	Action Action `json:"action"`
	// Version is empty for an image that is not a release.
	Version string    `json:"version,omitempty"`
	Digest  string    `json:"digest"`
	At      time.Time `json:"at,omitzero"`
	// Forced says that the version lacked the report that it needed.
	Forced bool `json:"forced,omitempty"`
}

// history is a channel's record. The channel's tag is the truth: the record
// is written before the tag moves, and reconciled with it when it is read.
type history struct {
	Format int `json:"format"`
	// Steps are in order of time.
	Steps []Step `json:"steps"`
	// Unconfirmed says that whoever began the last step, a rollback, may not know that it happened.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// current is the last step, or the zero Step for a channel that has none.
func (h *history) current() Step {
	if len(h.Steps) == 0 {
		return Step{}
	}
	return h.Steps[len(h.Steps)-1]
}

// before returns the history as it was before its last step.
func (h *history) before() *history {
	return &history{Steps: h.Steps[:max(0, len(h.Steps)-1)]}
}

// reconcile makes the history end at tagged, the digest that the channel's
// tag holds, or "". It drops a last step that never reached the tag.
func (h *history) reconcile(tagged string) {
	if h.current().Digest == tagged {
		return
	}
	if before := h.before(); before.current().Digest == tagged {
		h.Steps = before.Steps
	} else {
		h.Steps = append(h.Steps, Step{Action: Found, Digest: tagged})
	}
	h.Unconfirmed = false
}

// previous returns where a rollback leads. What was rolled back from is not
// gone back to, so repeated rollbacks walk further into the past.
func (h *history) previous() (Step, bool) {
	var stack []Step
	for _, step := range h.Steps {
		if step.Action == RolledBack {
			stack = stack[:max(0, len(stack)-2)]
		}
		// A step with no digest is a tag that was deleted.
		if n := len(stack); n > 0 && stack[n-1].Digest == "" {
			stack = stack[:n-1]
		}
		if n := len(stack); n == 0 || stack[n-1].Digest != step.Digest {
			stack = append(stack, step)
		}
	}
	if len(stack) < 2 {
		return Step{}, false
	}
	return stack[len(stack)-2], true
}

// history returns a channel's record, which ends at what its tag now holds.
func (r *Repository) history(ctx context.Context, channel string) (*history, error) {
	h := &history{}
	m, found, err := r.lookUp(ctx, historyPrefix+channel)
	if found {
		err = r.readHistory(ctx, channel, m, h)
	}
	if err != nil {
		return nil, err
	}
	tagged, found, err := r.digestAt(ctx, channel)
	if err != nil {
		return nil, err
	}
	if !found {
		h.reconcile("")
		return h, nil
	}
	h.reconcile(tagged.String())
	if last := &h.Steps[len(h.Steps)-1]; last.Action == Found && last.Version == "" {
		last.Version, err = r.versionHolding(ctx, tagged)
	}
	return h, err
}

func (r *Repository) readHistory(ctx context.Context, channel string, m manifest, h *history) error {
	var parsed v1.Manifest
	unreadable := problem.New(problem.Local, "%s is not the history of a channel", r.place.at(historyPrefix+channel)).
		Hint("delete that tag to start the history afresh, or use another channel")
	if m.decode(&parsed) != nil || cmp.Or(parsed.Annotations[kindAnnotation], parsed.ArtifactType) != historyType {
		return unreadable
	}
	content, err := r.readDocument(ctx, m)
	if err != nil {
		return err
	}
	err = json.Unmarshal(content, h)
	if h.Format > historyFormat {
		return problem.New(problem.Local, "the history of the channel %s has format %d, and this oc knows only %d", channel, h.Format, historyFormat).Hint("upgrade oc")
	}
	if err != nil {
		return unreadable
	}
	return nil
}

func (r *Repository) saveHistory(ctx context.Context, channel string, h *history) error {
	h.Format, h.Steps = historyFormat, h.Steps[max(0, len(h.Steps)-maxHistory):]
	content, err := json.Marshal(h)
	if err != nil {
		return err
	}
	_, err = r.putDocument(ctx, historyPrefix+channel, document{artifactType: historyType, content: content})
	return err
}

// versionHolding returns the version whose tag holds a digest, or "".
func (r *Repository) versionHolding(ctx context.Context, digest v1.Hash) (string, error) {
	tags, err := r.store.tags(ctx)
	if err != nil {
		return "", err
	}
	versions, err := r.versions(ctx, tags)
	for _, version := range versions {
		if version.Digest == digest {
			return version.Version, err
		}
	}
	return "", err
}
