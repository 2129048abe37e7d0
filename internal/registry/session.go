package registry

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// session is a conversation with one registry. It connects on first use.
type session struct {
	client   *Client
	registry name.Registry

	mu         sync.Mutex
	credential *credential
	base       http.RoundTripper
	challenge  *transport.Challenge
	// authorized has an HTTP client for each set of token scopes.
	authorized map[string]*http.Client
	// hopeless spares parallel requests from each waiting out the same failure.
	hopeless error
}

func newSession(c *Client, registry name.Registry) *session {
	return &session{client: c, registry: registry, authorized: map[string]*http.Client{}}
}

// request is one call to the distribution API.
type request struct {
	method string
	// url is a path on the registry, or a whole URL that the registry gave.
	url    string
	scopes []string
	header http.Header
	// body is opened for each transmission. A size of -1 is unknown.
	body func() (io.ReadCloser, error)
	size int64
}

// send makes one attempt. An answer other than 2xx is a *transport.Error.
func (s *session) send(ctx context.Context, r request) (*http.Response, error) {
	client, root, err := s.connect(ctx, r.scopes)
	if err != nil {
		return nil, err
	}
	target, err := root.Parse(r.url)
	if err != nil {
		return nil, err
	}
	out, err := http.NewRequestWithContext(ctx, r.method, target.String(), nil)
	if err != nil {
		return nil, err
	}
	if r.header != nil {
		out.Header = r.header.Clone()
	}
	if r.body != nil && r.size != 0 {
		// guard puts the real body in place of this one.
		out.Body, out.GetBody, out.ContentLength = io.NopCloser(strings.NewReader("")), r.body, r.size
	}
	response, err := client.Do(out)
	if err == nil && response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, transport.CheckError(response)
	}
	return response, err
}

// exchange is send for a caller who needs only the status and the headers.
func (s *session) exchange(ctx context.Context, r request) (answer, error) {
	response, err := s.send(ctx, r)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // lets the connection be used again
	location, _ := response.Location()               // whoever needs one checks for nil
	return answer{status: response.StatusCode, location: location}, nil
}

type answer struct {
	status   int
	location *url.URL
}

func (s *session) connect(ctx context.Context, scopes []string) (*http.Client, *url.URL, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.greet(ctx); err != nil {
		return nil, nil, err
	}
	key := strings.Join(scopes, " ")
	if s.authorized[key] == nil {
		authorized, err := s.authorize(ctx, scopes)
		if err != nil {
			return nil, nil, err
		}
		s.authorized[key] = &http.Client{Transport: authorized}
	}
	root := &url.URL{Scheme: "https", Host: s.registry.RegistryStr()}
	if s.challenge.Insecure {
		root.Scheme = "http"
	}
	return s.authorized[key], root, nil
}

// greet learns how the registry is spoken to, and finds the credentials for it.
func (s *session) greet(ctx context.Context) (err error) {
	if s.challenge != nil || s.hopeless != nil {
		return s.hopeless
	}
	if s.base == nil {
		if s.base, err = s.client.newTransport(s.registry.RegistryStr()); err != nil {
			return err
		}
	}
	s.challenge, err = s.ping(ctx, "https")
	mayBePlain := s.registry.Scheme() == "http" || isLoopback((&url.URL{Host: s.registry.RegistryStr()}).Hostname())
	if errors.Is(err, http.ErrSchemeMismatch) && mayBePlain {
		s.challenge, err = s.ping(ctx, "http")
	}
	if err != nil && !worthRetrying(err) && ctx.Err() == nil {
		s.hopeless = err
	}
	if err == nil && s.credential == nil {
		s.credential = s.client.credential(ctx, s.registry)
	}
	return err
}

// ping makes the request itself, and has the library read only the answer:
// left alone, that falls back to plain HTTP on any failure, a bad certificate included.
func (s *session) ping(ctx context.Context, scheme string) (*transport.Challenge, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+s.registry.RegistryStr()+"/v2/", nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: s.base}).Do(out)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, notARegistry(s.registry.RegistryStr())
	}
	return transport.Ping(ctx, name.Registry{}, answered{response})
}

type answered struct{ response *http.Response }

func (a answered) RoundTrip(*http.Request) (*http.Response, error) { return a.response, nil }

func (s *session) authorize(ctx context.Context, scopes []string) (http.RoundTripper, error) {
	auth := authn.FromConfig(s.credential.AuthConfig)
	token := &transport.Token{Token: s.credential.RegistryToken}
	if strings.EqualFold(s.challenge.Scheme, "bearer") && token.Token == "" {
		granted, err := transport.Exchange(ctx, s.registry, auth, s.base, scopes, s.challenge)
		if err != nil {
			return nil, tokenError{err}
		}
		token.Token = cmp.Or(granted.Token, granted.AccessToken)
	}
	return transport.FromToken(s.registry, auth, s.base, s.challenge, token)
}
