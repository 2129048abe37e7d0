package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/oc-runtime/oc/internal/problem"
)

// Listing is the sessions of a store.
type Listing struct {
	// Summaries has the last written first.
	Summaries []Summary
	// Kept counts the sessions of failed checks that are left out.
	Kept       int
	Unreadable []Unreadable
}

// Unreadable is a session that could not be summed up.
type Unreadable struct {
	ID  string
	Err error
}

// List sums up the sessions, with or without those of failed checks. The error is for a failure that is no one session's.
func (s Store) List(ctx context.Context, withKept bool) (Listing, error) {
	ids, err := s.IDs()
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Summaries: []Summary{}}
	for _, id := range ids {
		if !withKept && s.KeptFor(id) != "" {
			listing.Kept++
			continue
		}
		switch summary, err := s.summarize(ctx, id); {
		case err == nil:
			listing.Summaries = append(listing.Summaries, summary)
		case ctx.Err() != nil || problem.DiskFull(err):
			return Listing{}, err
		case !errors.Is(err, errUnborn) && exists(filepath.Join(s.dir, id)):
			listing.Unreadable = append(listing.Unreadable, Unreadable{ID: id, Err: err})
		}
	}
	slices.SortFunc(listing.Summaries, func(a, b Summary) int { return b.Updated.Compare(a.Updated) })
	return listing, nil
}

func (s Store) summarize(ctx context.Context, id string) (Summary, error) {
	reader, err := s.Read(ctx, id)
	if err != nil {
		return Summary{}, err
	}
	summary, err := reader.Summary(ctx)
	return summary, errors.Join(err, reader.Close())
}

// latest refuses to guess: a session that cannot be read may be the one that the user means.
func (s Store) latest(ctx context.Context) (string, error) {
	listing, err := s.List(ctx, false)
	if err != nil {
		return "", err
	}
	for _, other := range listing.Unreadable {
		if len(listing.Summaries) == 0 || !s.untouchedSince(other.ID, listing.Summaries[0].Updated) {
			return "", problem.New(problem.Local, "%q may be a session that cannot be read: %w", Latest, other.Err).
				Hint("%s. For another session, give its ID", problem.HintOf(other.Err))
		}
	}
	if len(listing.Summaries) == 0 {
		return "", noSession(Latest)
	}
	return listing.Summaries[0].ID, nil
}

// untouchedSince reports whether a session's log is known to have been last written before a time.
func (s Store) untouchedSince(id string, since time.Time) bool {
	dir := filepath.Join(s.dir, id)
	if log := pendingLog(dir); log != nil && !log.ModTime().Before(since) {
		return false
	}
	database, err := os.Stat(filepath.Join(dir, databaseName))
	return err == nil && database.ModTime().Before(since)
}
