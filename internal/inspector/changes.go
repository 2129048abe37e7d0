package inspector

import (
	"context"
	"fmt"
	"hash/fnv"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/store"
)

const (
	// lookEvery is how often a stream looks for a change. Looking works alike for a session of this oc and of another.
	lookEvery = 20 * time.Millisecond
	// beatEvery tells a page that oc still answers. app.js waits for three beats.
	beatEvery = 2 * time.Second
	// maxStreams leaves a browser two of its six connections. A further page gets one stamp, and asks again each second.
	maxStreams = 4
)

const always, duringTurn = "always", "turn"

// subject is what a page shows besides the desk.
type subject struct {
	// session is nil for a page that shows none.
	session *store.Reader
	// clock says when the page changes with the time alone: never, always or duringTurn.
	clock string
}

// stream is the address at which a page hears of changes.
func (w subject) stream() string {
	query := url.Values{"clock": {w.clock}}
	if w.session != nil {
		query.Set("session", w.session.ID)
	}
	return "/changes?" + query.Encode()
}

// stamp stays the same for as long as a page would. It is taken before the page's content is read, so that no change is missed.
func (s *Server) stamp(ctx context.Context, of subject) string {
	hash := fnv.New64a()
	changes, state := s.desk.changes.Load()+s.checks.changes.Load(), s.desk.look()
	_, _ = fmt.Fprintln(hash, changes, state.stamp()) // a hash takes all
	if of.session != nil {
		hash.Write([]byte(of.session.Stamp(ctx)))
	}
	if of.clock == always || of.clock == duringTurn && state.Doing() != "" {
		hash.Write([]byte(time.Now().Truncate(time.Second).String()))
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

// streamChanges sends the stamp as a server-sent event, whenever it changes.
func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request) {
	ctx, of := r.Context(), subject{clock: r.URL.Query().Get("clock")}
	// For one that does not open, the page fetches itself again and says why.
	if session, err := s.openStored(ctx, r.URL.Query().Get("session")); err == nil {
		defer session.Close() // it is only read
		of.session = session
	}
	w.Header().Set("Content-Type", "text/event-stream")
	oneTooMany := s.streams.Add(1) > maxStreams
	defer s.streams.Add(-1)
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for last, sent := "", (time.Time{}); ; {
		if stamp := s.stamp(ctx, of); stamp != last || time.Since(sent) >= beatEvery {
			_, err := fmt.Fprintf(w, "data: %s\n\n", stamp)
			if err != nil || http.NewResponseController(w).Flush() != nil || oneTooMany {
				return
			}
			last, sent = stamp, time.Now()
		}
		select {
		case <-ctx.Done():
			return
		case <-look.C:
		}
	}
}
