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
)

// subject is what a page shows besides the desk.
type subject struct {
	// session is nil for a page that shows none.
	session *store.Reader
	// clock has the page change every few seconds.
	clock bool
}

// stream is the address at which a page hears of changes.
func (w subject) stream() string {
	query := url.Values{}
	if w.session != nil {
		query.Set("session", w.session.ID)
	}
	if w.clock {
		query.Set("clock", "")
	}
	return "/changes?" + query.Encode()
}

// stamp stays the same for as long as a page would. It is taken before the page's content is read, so that no change is missed.
func (s *Server) stamp(ctx context.Context, of subject) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, s.desk.changes.Load(), s.checks.changes.Load(), s.desk.look().stamp()) // a hash takes all
	if of.session != nil {
		hash.Write([]byte(of.session.Stamp(ctx)))
	}
	if of.clock {
		hash.Write([]byte(time.Now().Truncate(beatEvery).String()))
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

// streamChanges sends the stamp as a server-sent event, whenever it changes.
func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request) {
	ctx, of := r.Context(), subject{clock: r.URL.Query().Has("clock")}
	// For one that does not open, the page fetches itself again and says why.
	if session, err := s.openStored(ctx, r.URL.Query().Get("session")); err == nil {
		defer session.Close() // it is only read
		of.session = session
	}
	w.Header().Set("Content-Type", "text/event-stream")
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for last, sent := "", (time.Time{}); ; {
		if stamp := s.stamp(ctx, of); stamp != last || time.Since(sent) >= beatEvery {
			_, err := fmt.Fprintf(w, "data: %s\n\n", stamp)
			if err != nil || http.NewResponseController(w).Flush() != nil {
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
