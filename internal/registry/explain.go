package registry

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/oc-runtime/oc/internal/problem"
)

var errRedirectLoop = errors.New("the registry redirects without end")

// tokenError is a failure of the registry's token service, where 404 does not mean a missing image.
type tokenError struct{ error }

func (e tokenError) Unwrap() error { return e.error }

// refusedError is an explanation that can still be asked for the registry's status and code.
type refusedError struct {
	error
	cause error
}

func (e refusedError) Unwrap() []error { return []error{e.error, e.cause} }

func (s *session) reading() string { return "read " + s.repo.Name() }
func (s *session) pushing() string { return "push to " + s.repo.Name() }

// explain turns a failed request into an error with a kind and a next step.
// It repeats no URL, since those of uploads and storage hold signatures.
func (s *session) explain(err error, doing string) error {
	host := s.repo.RegistryStr()
	s.mu.Lock()
	shown := s.credential
	s.mu.Unlock()
	if explained, ok := errors.AsType[*problem.Error](err); ok {
		return explained
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusedError{explainRefusal(refusal, is[tokenError](err), shown, host, doing), err}
	}
	if busy, ok := errors.AsType[*busyError](err); ok {
		failure := problem.New(problem.Transient, "cannot %s: the registry answers %w", doing, busy)
		hint := "run the command again in a while; what was uploaded is kept"
		if busy.retryAfter > 0 {
			hint = fmt.Sprintf("run the command again in %s, as the registry asks", busy.retryAfter.Round(time.Second))
		}
		if busy.status == http.StatusTooManyRequests && shown != nil && shown.anonymous() {
			hint = fmt.Sprintf("anonymous users get fewer pulls: run `oc runtime login %s`, or %s", host, hint)
		}
		return failure.Hint("%s", hint)
	}
	interrupted := worthRetrying(err)
	network := is[net.Error](err) && !errors.Is(err, errRedirectLoop)
	for failure, ok := errors.AsType[*url.Error](err); ok; failure, ok = errors.AsType[*url.Error](err) {
		err = failure.Err
	}
	switch {
	case is[x509.UnknownAuthorityError](err):
		return problem.New(problem.Local, "the certificate of %s is from an authority that this machine does not trust", host).
			Hint("save that CA's certificate as %s, or name it in SSL_CERT_FILE", filepath.Join(s.client.certificateFolders(host)[0], "ca.crt"))
	case isTLSFailure(err):
		return problem.New(problem.Local, "cannot set up TLS with %s: %w", host, err).
			Hint("check the registry's name and this machine's clock; certificates for it go in %s", s.client.certificateFolders(host)[0])
	case errors.Is(err, http.ErrSchemeMismatch):
		return problem.New(problem.Local, "%s speaks plain HTTP, which oc uses only for a loopback or private IP address", host).
			Hint("give the registry a TLS certificate, or reach it through a tunnel on 127.0.0.1")
	case interrupted:
		return problem.New(problem.Transient, "cannot %s: the connection keeps breaking: %w", doing, err).
			Hint("check your network, and run the command again; what was uploaded is kept")
	case network:
		return problem.New(problem.Transient, "cannot reach the registry %s: %w", host, err).
			Hint("check its address and port, your network and HTTPS_PROXY, and run the command again")
	}
	return problem.New(problem.Refused, "cannot %s: %w", doing, err).Hint("check that %s is an OCI registry", host)
}

func explainRefusal(refusal *transport.Error, forToken bool, shown *credential, host, doing string) error {
	said := quote(refusal.StatusCode, refusal)
	switch {
	case refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden || forToken:
		return shown.refused(host, doing, said)
	case refusal.StatusCode == http.StatusNotFound:
		return problem.New(problem.Refused, "cannot %s: %w (%s)", doing, errNotFound, said).
			Hint("check the repository's name; some registries need it to be created first")
	}
	return problem.New(problem.Refused, "cannot %s: the registry answers %s", doing, said).
		Hint("check the repository's settings: it must take OCI artifacts, and let the tags of channels move")
}

// quote returns a status and the registry's words for it. On one line, those cannot pass for a hint of oc's.
func quote(status int, err error) string {
	said := fmt.Sprintf("%d %s", status, http.StatusText(status))
	refusal, ok := errors.AsType[*transport.Error](err)
	if !ok || len(refusal.Errors) == 0 {
		return said
	}
	detail, isText := refusal.Errors[0].Detail.(string)
	// With 401, it only repeats the scope that was asked for.
	if !isText && status != http.StatusUnauthorized {
		encoded, _ := json.Marshal(refusal.Errors[0].Detail) // it was decoded from JSON
		detail = string(encoded)
	}
	for _, words := range []string{refusal.Errors[0].Message, detail} {
		if words = strings.Join(strings.Fields(words), " "); !slices.Contains([]string{"", "null", "{}", "[]"}, words) {
			said += fmt.Sprintf(": %.200s", words)
		}
	}
	return said
}

func notARegistry(host string) error {
	return problem.New(problem.Refused, "%s is not an OCI registry: it has no /v2/", host).Hint("check its address and port")
}

func isTLSFailure(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	// That is how crypto/tls reports an alert from its peer.
	return ok && failure.Op == "remote error" || is[*tls.CertificateVerificationError](err)
}

func hasCode(err error, codes ...transport.ErrorCode) bool {
	refusal, ok := errors.AsType[*transport.Error](err)
	return ok && slices.ContainsFunc(refusal.Errors, func(d transport.Diagnostic) bool { return slices.Contains(codes, d.Code) })
}

// statusOf returns the status with which the registry refused, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok && !is[tokenError](err) {
		return refusal.StatusCode
	}
	return 0
}
