package registry

import (
	"context"
	"net/http"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// unlistedError is a denial of both a tag and the list of tags.
type unlistedError struct{ error }

func (e unlistedError) Unwrap() error { return e.error }

// absentOr asks the list of tags about a 403, which some registries answer for a tag that they lack.
func (s *remote) absentOr(ctx context.Context, tag string, denial error) error {
	// A list proves nothing to someone who cannot read their own manifest back.
	written := s.written.Load()
	if written != nil {
		if digest, err := s.head(ctx, written.String()); digest == (v1.Hash{}) {
			return errOr(err, denial)
		}
	}
	tags, err := s.tags(ctx)
	unlisted := statusOf(err) == http.StatusForbidden
	switch {
	case err == nil && !slices.Contains(tags, tag), hasCode(err, transport.NameUnknownErrorCode):
		return errNotFound
	case unlisted && written != nil && strings.HasPrefix(tag, referrersPrefix):
		return errNotFound // there may be no list until this first tag is written
	case unlisted:
		return unlistedError{denial}
	}
	return errOr(err, denial)
}

// errOr prefers a failure to ask, such as an outage, to the denial that was being asked about.
func errOr(err, denial error) error {
	if err != nil && statusOf(err) == 0 {
		return err
	}
	return denial
}

// mayBeNew lets a push begin in a repository that is forbidden until it exists. That
// takes no version: Publish stores a manifest, and looks again, before it writes the tag.
func (s *remote) mayBeNew(ctx context.Context, target string, err error) bool {
	_, isVersion := tagVersion(target)
	return isVersion && is[unlistedError](err) && s.written.Load() == nil && s.checkAccess(ctx) == nil
}
