package registry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const maxRedirects = 10

// session is the transport under go-containerregistry's client for one repository.
// It connects on first use. The library's own handshake would fall back to plain
// HTTP on a bad certificate, and would never answer a challenge that /v2/ did not make.
type session struct {
	client *Client
	repo   name.Repository
	// scope is what its tokens are for. It is empty for a login.
	scope string

	mu         sync.Mutex
	credential *credential
	base       http.RoundTripper
	challenge  *transport.Challenge
	// authorized has a transport for each set of token scopes.
	authorized map[string]http.RoundTripper
	// hopeless spares parallel requests from each waiting out the same failure.
	hopeless error
	// waitEnds is the end of the last wait that the user was told of.
	waitEnds time.Time
}

func (s *session) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := s.send(r)
	if err == nil && s.adoptChallenge(response) {
		response, err = s.send(r)
	}
	switch {
	case err != nil || !strings.HasPrefix(r.URL.Path, s.path("blobs/")):
	case r.Method == http.MethodGet && response.StatusCode == http.StatusOK:
		response.Body = &download{from: s, request: r, body: response.Body}
	case r.Method == http.MethodHead && response.StatusCode == http.StatusForbidden:
		// Some say that of a blob that they lack. A real denial meets the request that follows.
		response.StatusCode = http.StatusNotFound
	}
	return response, err
}

func (s *session) path(rest string) string { return "/v2/" + s.repo.RepositoryStr() + "/" + rest }

// send follows redirects itself, as the library's client would not to storage at a private address.
func (s *session) send(r *http.Request) (*http.Response, error) {
	scopes := strings.Fields(s.scope)
	if from := r.URL.Query().Get("from"); from != "" && r.Method == http.MethodPost {
		scopes = append(scopes, s.repo.Repo(from).Scope(transport.PullScope))
	} else if r.Method == http.MethodDelete {
		scopes = []string{s.repo.Scope("pull,push,delete")}
	}
	authorized, scheme, err := s.connect(r.Context(), scopes)
	if err != nil {
		return nil, err
	}
	// The library guesses the scheme, and so does a registry behind a TLS front.
	if r = r.Clone(r.Context()); r.URL.Host == s.repo.RegistryStr() {
		r.URL.Scheme = scheme
	}
	response, err := (&http.Client{Transport: authorized, CheckRedirect: checkRedirect}).Do(r)
	if err != nil {
		return nil, err // a refused redirect also has a response, which a transport must not return
	}
	return response, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if isReferrers(via[0].URL) && !isReferrers(next.URL) {
		return errNoReferrers
	} else if len(via) == maxRedirects {
		return errRedirectLoop
	}
	return nil
}

func isReferrers(address *url.URL) bool {
	return strings.Contains(address.EscapedPath(), "/referrers/sha256:")
}

func (s *session) connect(ctx context.Context, scopes []string) (_ http.RoundTripper, scheme string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.greet(ctx); err != nil {
		return nil, "", err
	}
	key := strings.Join(scopes, " ")
	if s.authorized[key] == nil {
		s.authorized[key], err = s.authorize(ctx, scopes)
	}
	if s.challenge.Insecure {
		return s.authorized[key], "http", err
	}
	return s.authorized[key], "https", err
}

// greet learns how the registry is spoken to, and finds the credentials for it.
func (s *session) greet(ctx context.Context) (err error) {
	if s.challenge != nil || s.hopeless != nil {
		return s.hopeless
	}
	host := s.repo.RegistryStr()
	if s.base, err = s.client.newTransport(host); err != nil {
		return err
	}
	s.challenge, err = s.ping(ctx, "https://"+host)
	mayBePlain := s.repo.Scheme() == "http" || isLoopback((&url.URL{Host: host}).Hostname())
	if errors.Is(err, http.ErrSchemeMismatch) && mayBePlain {
		s.challenge, err = s.ping(ctx, "http://"+host)
	}
	if err != nil && !worthRetrying(err) && ctx.Err() == nil {
		s.hopeless = err
	}
	if err == nil && s.credential == nil {
		s.credential = s.client.credential(ctx, s.repo)
	}
	s.authorized = map[string]http.RoundTripper{}
	return err
}

func (s *session) ping(ctx context.Context, root string) (*transport.Challenge, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, root+"/v2/", nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: s.base}).Do(out)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, notARegistry(s.repo.RegistryStr())
	}
	return challengeIn(response)
}

// challengeIn has the library read an answer that is here already.
func challengeIn(response *http.Response) (*transport.Challenge, error) {
	return transport.Ping(context.Background(), name.Registry{}, answered{response})
}

type answered struct{ response *http.Response }

func (a answered) RoundTrip(*http.Request) (*http.Response, error) { return a.response, nil }

// adoptChallenge reports whether a registry that let /v2/ pass without a token has now asked for one.
func (s *session) adoptChallenge(response *http.Response) bool {
	sent := response.Request
	if response.StatusCode != http.StatusUnauthorized || sent.URL.Host != s.repo.RegistryStr() || strings.HasPrefix(sent.Header.Get("Authorization"), "Bearer") {
		return false
	}
	challenge, err := challengeIn(&http.Response{StatusCode: response.StatusCode, Header: response.Header, Request: sent, Body: http.NoBody})
	if err != nil || !isBearer(challenge) {
		return false
	}
	response.Body.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isBearer(s.challenge) {
		s.challenge = challenge
		clear(s.authorized)
	}
	return true
}

func isBearer(challenge *transport.Challenge) bool {
	return strings.EqualFold(challenge.Scheme, "bearer")
}

func (s *session) authorize(ctx context.Context, scopes []string) (http.RoundTripper, error) {
	auth := authn.FromConfig(s.credential.AuthConfig)
	token := &transport.Token{Token: s.credential.RegistryToken}
	if isBearer(s.challenge) && token.Token == "" {
		granted, err := transport.Exchange(ctx, s.repo.Registry, auth, s.base, scopes, s.challenge)
		if err != nil {
			return nil, tokenError{err}
		}
		token.Token = cmp.Or(granted.Token, granted.AccessToken)
	}
	return transport.FromToken(s.repo.Registry, auth, s.base, s.challenge, token)
}

// do makes a request that the library cannot. address is a path, or a URL that the
// registry gave. An answer other than 2xx is a *transport.Error.
func (s *session) do(ctx context.Context, method, address string, header http.Header, body []byte) (answer, error) {
	if strings.HasPrefix(address, "/") {
		address = "https://" + s.repo.RegistryStr() + address
	}
	r, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	maps.Copy(r.Header, header)
	response, err := (&http.Client{Transport: s}).Do(r)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return answer{}, transport.CheckError(response)
	}
	body, err = readAll(response.Body, maxDocumentBytes, "an answer from "+s.repo.RegistryStr())
	return answer{from: response.Request.URL, header: response.Header, body: body}, err
}

type answer struct {
	from   *url.URL
	header http.Header
	body   []byte
}
