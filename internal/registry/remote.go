package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	ggcr "github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
)

const (
	// maxPages ends a listing that would never end.
	maxPages = 1000
	// maxOpenBlobs puts the library's limit out of reach: callers have their own, and two could deadlock.
	maxOpenBlobs = 1 << 16
)

var nextPagePattern = regexp.MustCompile(`<([^>]+)>[^,]*;\s*rel="?next\b`)

// remote is a store in a registry.
type remote struct {
	*session
	puller *ggcr.Puller
	pusher *ggcr.Pusher
	// kept supplies content only once the registry has said that it still has it.
	kept cache.Documents
	// written is the last manifest that this process stored.
	written     atomic.Pointer[v1.Hash]
	noReferrers atomic.Bool
}

func newRemote(c *Client, repo name.Repository, access string) *remote {
	s := &remote{session: &session{client: c, repo: repo, scope: repo.Scope(access)}, kept: cache.DocumentsIn(c.home)}
	// To a transport that it has wrapped, the library adds no handshake and no retries.
	wrapped, _ := transport.FromToken(repo.Registry, authn.Anonymous, s.session, &transport.Challenge{}, nil) // only a bearer challenge can fail
	options := []ggcr.Option{ggcr.WithTransport(wrapped), ggcr.WithJobs(maxOpenBlobs), ggcr.WithRetryPredicate(func(error) bool { return false })}
	s.puller, _ = ggcr.NewPuller(options...) // these options are sound
	s.pusher, _ = ggcr.NewPusher(options...) // these options are sound
	return s
}

// reference passes a digest off as a tag, so that readManifest is the one to verify it and to explain.
func (s *remote) reference(target string) name.Reference {
	return s.repo.Tag(cmp.Or(target, name.DefaultTag))
}

// head returns the zero digest if the answer names none, or is a refusal, for which only a GET has the reason.
func (s *remote) head(ctx context.Context, target string) (digest v1.Hash, err error) {
	err = s.retry(ctx, s.reading(), func() error {
		found, err := s.puller.Head(ctx, s.reference(target))
		if err == nil {
			digest = found.Digest
		} else if is[*url.Error](err) || statusOf(err) == http.StatusNotFound {
			return err
		}
		return nil
	})
	return digest, err
}

func (s *remote) digest(ctx context.Context, target string) (v1.Hash, error) {
	if digest, err := s.head(ctx, target); err != nil || digest != (v1.Hash{}) {
		return digest, err
	}
	m, err := s.get(ctx, target)
	if s.mayBeNew(ctx, target, err) {
		return v1.Hash{}, errNotFound
	}
	return m.digest, err
}

// manifest spares a GET where it can, since Docker Hub counts each as a pull.
func (s *remote) manifest(ctx context.Context, target string) (manifest, error) {
	digest, err := s.head(ctx, target)
	if err != nil {
		return manifest{}, err
	}
	if raw, ok := s.kept.Load(digest); ok {
		return readManifest(bytes.NewReader(raw), target)
	}
	return s.get(ctx, target)
}

func (s *remote) get(ctx context.Context, target string) (m manifest, err error) {
	err = s.retry(ctx, s.reading(), func() error {
		got, err := s.puller.Get(ctx, s.reference(target))
		if err == nil {
			m, err = readManifest(bytes.NewReader(got.Manifest), target)
		}
		return err
	})
	if err == nil {
		s.kept.Store(m.raw)
	} else if statusOf(err) == http.StatusForbidden && !isDigest(target) {
		err = s.absentOr(ctx, s.reference(target).Identifier(), err)
	}
	return m, err
}

// putManifest is not the library's, which would also rewrite the referrers tag of m's subject.
func (s *remote) putManifest(ctx context.Context, target string, m manifest) error {
	err := s.retry(ctx, s.pushing(), func() error {
		_, err := s.do(ctx, http.MethodPut, s.path("manifests/"+target), http.Header{"Content-Type": {string(m.mediaType)}}, m.raw)
		return err
	})
	if err == nil {
		s.written.Store(&m.digest)
		s.kept.Store(m.raw)
	}
	return err
}

func (s *remote) tags(ctx context.Context) ([]string, error) {
	all, err := s.list(ctx, "tags/list", "application/json")
	return all.Tags, err
}

func (s *remote) referrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error) {
	if s.noReferrers.Load() {
		return nil, errNoReferrers
	}
	all, err := s.list(ctx, "referrers/"+subject.String(), string(types.OCIImageIndex))
	// The specification says 404. Registries that predate it also give the others, redirect, or serve a web page.
	noSuchAPI := []int{http.StatusNotFound, http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented}
	if slices.Contains(noSuchAPI, statusOf(err)) || errors.Is(err, errNoReferrers) || is[*json.SyntaxError](err) && !is[tokenError](err) {
		s.noReferrers.Store(true)
		return nil, errNoReferrers
	}
	return all.Manifests, err
}

// page is part of a list of tags or of referrers.
type page struct {
	Tags      []string        `json:"tags"`
	Manifests []v1.Descriptor `json:"manifests"`
}

// list is not the library's, which reads one page of referrers, and refuses a second page of tags over TLS from a private address.
func (s *remote) list(ctx context.Context, path, accept string) (all page, err error) {
	address := s.path(path)
	for range maxPages {
		var one page
		var got answer
		err := s.retry(ctx, s.reading(), func() (err error) {
			got, err = s.do(ctx, http.MethodGet, address, http.Header{"Accept": {accept}}, nil)
			return cmp.Or(err, json.Unmarshal(got.body, &one))
		})
		if err != nil {
			return page{}, err
		}
		all.Tags, all.Manifests = append(all.Tags, one.Tags...), append(all.Manifests, one.Manifests...)
		link := nextPagePattern.FindStringSubmatch(strings.Join(got.header.Values("Link"), ","))
		if link == nil {
			return all, nil
		}
		next, err := got.from.Parse(link[1])
		if err != nil {
			return page{}, s.explain(errors.New("the link to the next page is malformed"), s.reading())
		}
		address = next.String()
	}
	return page{}, problem.New(problem.Refused, "a list in %s has more than %d pages", s.repo, maxPages).Hint("remove old tags, or use another repository")
}

// exclusively cannot lock: the distribution API has no lock and no conditional write.
func (*remote) exclusively(_ context.Context, change func() error) error { return change() }
