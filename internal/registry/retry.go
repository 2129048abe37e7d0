package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/oc-runtime/oc/internal/problem"
)

const (
	maxAttempts = 5
	// maxRetryAfter is the longest wait that oc sits through when a registry asks for one.
	maxRetryAfter = 30 * time.Second
)

// retry runs attempt until it succeeds or trying again would not help, and
// explains its last error. doing completes "cannot".
func (s *session) retry(ctx context.Context, doing string, attempt func() error) error {
	backoff := s.client.firstBackoff
	for tried := 1; ; tried++ {
		err := attempt()
		if err == nil {
			return nil
		}
		// The http.Client above the session makes its every error look like one of the network.
		if outer, ok := err.(*url.Error); ok { //nolint:errorlint // only the outermost is meant
			err = outer.Err
		}
		wait := backoff + rand.N(backoff/4+1)
		busy, _ := errors.AsType[*busyError](err)
		asked := busy != nil && busy.retryAfter > wait
		if asked {
			wait = busy.retryAfter
		}
		if ctx.Err() == nil && (tried == maxAttempts || wait > maxRetryAfter || !worthRetrying(err)) {
			return s.explain(err, doing)
		}
		if asked {
			s.announce(busy)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		backoff *= 2
	}
}

// announce tells of a wait once, however many requests share it.
func (s *session) announce(busy *busyError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); s.client.Notify != nil && now.After(s.waitEnds) {
		s.waitEnds = now.Add(busy.retryAfter)
		s.client.Notify(fmt.Sprintf("waiting %s, as %s asks (%d %s)", max(time.Second, busy.retryAfter.Round(time.Second)), s.repo.RegistryStr(), busy.status, http.StatusText(busy.status)))
	}
}

// worthRetrying is true of a busy registry and a broken connection, but not
// of an address where nothing answers.
func worthRetrying(err error) bool {
	if is[*problem.Error](err) || isTLSFailure(err) || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errRedirectLoop) || errors.Is(err, errNoReferrers) || errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	if is[*transport.Error](err) {
		// With the first two, the registry has lost an upload. The others come while a push of the same content rewrites its files.
		return hasCode(err, transport.BlobUploadUnknownErrorCode, transport.BlobUploadInvalidErrorCode, transport.DigestInvalidErrorCode, transport.ManifestBlobUnknownErrorCode)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "dial" && failure.Op != "proxyconnect" && !failure.Timeout()
	}
	return is[*busyError](err) || is[*url.Error](err) || errors.Is(err, io.ErrUnexpectedEOF)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// busyError is an answer that means "not now".
type busyError struct {
	status     int
	said       string
	retryAfter time.Duration
}

func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500 && status != http.StatusNotImplemented
}

func newBusyError(response *http.Response) *busyError {
	busy := &busyError{status: response.StatusCode, said: quote(response.StatusCode, transport.CheckError(response))}
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		busy.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		busy.retryAfter = time.Until(date)
	}
	return busy
}

func (e *busyError) Error() string { return e.said }
