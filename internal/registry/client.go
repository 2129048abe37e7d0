// Package registry keeps releases in OCI registries and in OCI layouts on
// disk: immutable versions, the channels that point at them, and what is
// attached to them.
package registry

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// Client reaches registries with one user's credentials and certificates.
// It is safe for concurrent use.
type Client struct {
	// Downloads, if set, keeps the layers that are read of what Fetch finds in a
	// remote registry, so that none is downloaded twice.
	Downloads *cache.Cache
	// Notify, if set, is told why oc is waiting, when a registry has asked it to. Any goroutine may call it.
	Notify func(notice string)

	home    string
	environ []string
	// firstBackoff is the wait before a request's second try. Each later wait doubles.
	firstBackoff time.Duration
	// origins maps the digest of a fetched layer to the name.Repository that it can be mounted from.
	origins sync.Map
}

// NewClient returns a client whose local store and cache are under home, which
// is OC_HOME. If that is empty, it has neither.
func NewClient(home string, environ []string) *Client {
	return &Client{home: home, environ: environ, firstBackoff: 200 * time.Millisecond}
}

func (c *Client) getenv(name string) string { return proc.Getenv(c.environ, name) }

// Repository holds the releases of one runtime. It is safe for concurrent use.
type Repository struct {
	// Gate says what a version needs before a channel may point at it, and whose reports to believe.
	Gate Gate

	client *Client
	place  place
	store  store
	// deliveries maps the digest of each blob that this process has wanted there to its *delivery.
	deliveries sync.Map
	counting   sync.Mutex
	uploaded   atomic.Int64
}

// Open returns a repository of releases: "local", "local/NAME", "oci:PATH"
// or "registry/repo". name is the runtime's, which "local" needs. It neither
// connects nor creates anything.
func (c *Client) Open(repository, name string) (*Repository, error) {
	place, err := parseRepository(repository, name)
	if err != nil {
		return nil, err
	}
	return c.open(place, transport.PushScope), c.checkPlace(place)
}

func (c *Client) checkPlace(at place) error {
	if at.local != "" && c.home == "" {
		return problem.New(problem.Local, "%s is kept in OC_HOME, and neither that nor HOME is set", at).Hint("set OC_HOME to the folder where oc keeps its data")
	}
	return nil
}

// open asks a registry for no more than access, since some refuse a token
// outright to a reader who asks to push.
func (c *Client) open(at place, access string) *Repository {
	r := &Repository{client: c, place: at}
	switch {
	case at.local != "":
		r.store = &layout{dir: filepath.Join(c.home, "images", at.local), mode: 0o700, choose: "set OC_HOME to"}
	case at.path != "":
		r.store = sharedLayout(at.path)
	default:
		r.store = newRemote(c, at.remote, access)
	}
	return r
}

// String returns the repository's name, in a form that is valid from any folder.
func (r *Repository) String() string { return r.place.String() }

// UploadedBytes returns how much has been sent since the repository was opened.
func (r *Repository) UploadedBytes() int64 { return r.uploaded.Load() }
