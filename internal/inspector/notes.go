package inspector

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/problem"
)

// maxNotes is how many of oc's own remarks a conversation keeps.
const maxNotes = 200

// note is what the terminal would print between the events.
type note struct {
	Kind, Text, Hint string
	// before is the seq of the event that followed, or 0 until there is one.
	before int64
}

// note follows the feed.
func (d *desk) note(update feed.Update) {
	var added note
	switch update := update.(type) {
	case contract.Event:
		d.placeNotes(update.Seq)
		if update.Type == contract.EventUserMessage {
			d.change(func(s *deskState) { s.Waiting = s.Waiting[min(1, len(s.Waiting)):] })
		}
		return
	case feed.Saved:
		d.change(func(s *deskState) { s.Saved = time.Now() })
		return
	case feed.Step, feed.Notice:
		added = note{Kind: "notice", Text: fmt.Sprint(update)}
	case feed.Warning:
		added = note{Kind: "warning", Text: string(update)}
	case feed.Failure:
		added = note{Kind: "failure", Text: update.Err.Error(), Hint: problem.HintOf(update.Err)}
	default:
		return
	}
	d.change(func(s *deskState) { s.Notes = append(slices.Clip(s.Notes[max(0, len(s.Notes)+1-maxNotes):]), added) })
}

func (d *desk) placeNotes(next int64) {
	if notes := d.look().Notes; len(notes) == 0 || notes[len(notes)-1].before != 0 {
		return
	}
	d.change(func(s *deskState) {
		s.Notes = slices.Clone(s.Notes)
		for i := range s.Notes {
			s.Notes[i].before = cmp.Or(s.Notes[i].before, next)
		}
	})
}
