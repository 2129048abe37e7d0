package inspector

import (
	"fmt"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/store"
)

type searchView struct {
	Query string
	store.Found
}

func searchPane(v *visit) (_ any, err error) {
	view := searchView{Query: strings.TrimSpace(v.query("q"))}
	if view.Query != "" {
		view.Found, err = v.Session.Search(v.request.Context(), view.Query, v.trace, v.server.mask)
	}
	return view, err
}

// Full reports whether there may be more hits.
func (s searchView) Full() bool { return len(s.Hits) >= store.MaxHits }

// HitPath is where a hit can be seen whole.
func (p *sessionPage) HitPath(hit store.Hit) string {
	switch {
	case hit.Turn == 0:
		return p.Path + "/log"
	case hit.Record == nil:
		return p.TurnPath(hit.Turn)
	case hit.Record.CallID != "" && hit.Record.Turn == hit.Turn:
		return p.callPath(hit.Turn, hit.Record.CallID)
	}
	return fmt.Sprint(p.TurnPath(hit.Turn), "/steps?from=", hit.Record.Seq)
}
