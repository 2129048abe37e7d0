package validate

import (
	"context"
	"fmt"

	"github.com/oc-runtime/oc/internal/localrun/store"
)

// evidence is where a finding can be seen: the folder of a rig or a session, and the turn, if it is about one.
type evidence struct {
	dir  string
	turn int
}

// keepSessions moves the evidence of the checks that block into the user's store, for as many as that holds.
func (s *suite) keepSessions(report *Report) {
	kept := map[string]string{}
	for i, result := range report.Checks {
		seen := s.verdicts[result.ID]().evidence
		if s.Home == "" || seen.dir == "" || !result.Breached() || !report.Blocks(result) {
			continue
		}
		if kept[seen.dir] == "" && len(kept) < store.MaxKept {
			id, err := store.New(s.Home).Keep(context.WithoutCancel(s.ctx), seen.dir, result.ID, s.Origin)
			if err != nil {
				s.warnings.Say(err.Error())
				return
			}
			kept[seen.dir] = id
		}
		if id := kept[seen.dir]; id != "" {
			report.Checks[i].Session, report.Checks[i].Turn = id, seen.turn
			report.Checks[i].Open = "oc runtime sessions show " + id + " --trace"
			if seen.turn > 0 {
				report.Checks[i].Open += fmt.Sprint(" --turn ", seen.turn)
			}
		}
	}
}
