package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/problem"
)

// maxPages ends a listing that would never end.
const maxPages = 1000

var nextPagePattern = regexp.MustCompile(`<([^>]+)>[^,]*;\s*rel="?next\b`)

// remote is a store in a registry, through the OCI distribution API.
type remote struct {
	*session
	repo    name.Repository
	scope   string
	origins *sync.Map
	// What the registry turned out to lack is not tried again.
	noReferrers, noStreaming atomic.Bool
}

func (s *remote) request(method, path string) request {
	return request{method: method, url: "/v2/" + s.repo.RepositoryStr() + "/" + path, scopes: []string{s.scope}}
}

func (s *remote) reading() string { return "read " + s.repo.Name() }
func (s *remote) pushing() string { return "push to " + s.repo.Name() }

func (s *remote) manifestRequest(method, target string) request {
	get := s.request(method, "manifests/"+cmp.Or(target, name.DefaultTag))
	get.header = http.Header{"Accept": {strings.Join([]string{
		string(types.OCIManifestSchema1), string(types.OCIImageIndex), string(types.DockerManifestSchema2), string(types.DockerManifestList),
	}, ",")}}
	return get
}

func (s *remote) digest(ctx context.Context, target string) (v1.Hash, error) {
	var given string
	err := s.retry(ctx, s.reading(), func() error {
		response, err := s.send(ctx, s.manifestRequest(http.MethodHead, target))
		if err != nil {
			return err
		}
		given = response.Header.Get("Docker-Content-Digest")
		return response.Body.Close()
	})
	if digest, malformed := v1.NewHash(given); err != nil || malformed == nil {
		return digest, err
	}
	m, err := s.manifest(ctx, target)
	return m.digest, err
}

func (s *remote) manifest(ctx context.Context, target string) (m manifest, err error) {
	err = s.retry(ctx, s.reading(), func() error {
		response, err := s.send(ctx, s.manifestRequest(http.MethodGet, target))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		m, err = readManifest(response.Body, target)
		return err
	})
	return m, err
}

func (s *remote) putManifest(ctx context.Context, target string, m manifest) error {
	put := s.request(http.MethodPut, "manifests/"+target)
	put.header = http.Header{"Content-Type": {string(m.mediaType)}}
	put.body, put.size = opener(m.raw), int64(len(m.raw))
	return s.retry(ctx, s.pushing(), func() error {
		_, err := s.exchange(ctx, put)
		return err
	})
}

// page is part of a list of tags or of referrers.
type page struct {
	Tags      []string        `json:"tags"`
	Manifests []v1.Descriptor `json:"manifests"`
}

func (s *remote) tags(ctx context.Context) (tags []string, err error) {
	err = s.retry(ctx, s.reading(), func() error {
		all, err := s.allPages(ctx, s.request(http.MethodGet, "tags/list"))
		tags = all.Tags
		return err
	})
	return tags, err
}

func (s *remote) referrers(ctx context.Context, subject v1.Hash) (referrers []v1.Descriptor, err error) {
	if s.noReferrers.Load() {
		return nil, errNoReferrers
	}
	get := s.request(http.MethodGet, "referrers/"+subject.String())
	get.header = http.Header{"Accept": {string(types.OCIImageIndex)}}
	err = s.retry(ctx, s.reading(), func() error {
		all, err := s.allPages(ctx, get)
		referrers = all.Manifests
		// The specification says 404; registries that predate it also give the others.
		if slices.Contains([]int{http.StatusNotFound, http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented}, statusOf(err)) {
			s.noReferrers.Store(true)
			return nil
		}
		return err
	})
	if err == nil && s.noReferrers.Load() {
		return nil, errNoReferrers
	}
	return referrers, err
}

func (s *remote) allPages(ctx context.Context, get request) (all page, err error) {
	for range maxPages {
		var one page
		if one, get.url, err = s.onePage(ctx, get); err != nil {
			return page{}, err
		}
		all.Tags, all.Manifests = append(all.Tags, one.Tags...), append(all.Manifests, one.Manifests...)
		if get.url == "" {
			return all, nil
		}
	}
	return page{}, problem.New(problem.Refused, "a list in %s has more than %d pages", s.repo, maxPages).Hint("remove old tags, or use another repository")
}

func (s *remote) onePage(ctx context.Context, get request) (one page, next string, err error) {
	response, err := s.send(ctx, get)
	if err != nil {
		return page{}, "", err
	}
	defer response.Body.Close()
	raw, err := readAll(response.Body, maxDocumentBytes, "a list in "+s.repo.Name())
	if err != nil {
		return page{}, "", err
	}
	if link := nextPagePattern.FindStringSubmatch(strings.Join(response.Header.Values("Link"), ",")); link != nil {
		resolved, err := response.Request.URL.Parse(link[1])
		if err != nil {
			return page{}, "", errors.New("the link to the next page is malformed")
		}
		next = resolved.String()
	}
	return one, next, json.Unmarshal(raw, &one)
}

// exclusively cannot lock: the distribution API has no lock and no conditional write.
func (*remote) exclusively(_ context.Context, change func() error) error { return change() }
