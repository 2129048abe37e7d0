package brain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

// maxAnswerBytes is how much is read of any answer but a step stream.
const maxAnswerBytes = 1 << 20

// Client speaks the contract to one brain, never through a proxy.
type Client struct {
	url  string
	dial func(ctx context.Context, address string) (net.Conn, error)
}

// NewClient returns a client for a brain that someone else runs at url.
func NewClient(url string) *Client {
	return &Client{url: strings.TrimRight(url, "/"), dial: func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}}
}

func clientAt(launched *Launched, port int) *Client {
	return &Client{url: "http://" + loopback(port), dial: func(ctx context.Context, _ string) (net.Conn, error) {
		return launched.Dial(ctx, port)
	}}
}

// URL is the brain's address, without a closing slash.
func (c *Client) URL() string { return c.url }

// Do sends a request on a connection of its own, so that ending its context is
// an abort that the brain can see. It follows no redirect.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	return c.roundTrip(request, func(conn net.Conn) net.Conn { return conn })
}

func (c *Client) roundTrip(request *http.Request, wrap func(net.Conn) net.Conn) (*http.Response, error) {
	transport := &http.Transport{
		DisableCompression: true,
		// Keeps no connection, yet does not send "Connection: close", which
		// would change how some servers frame the stream.
		MaxIdleConnsPerHost: -1,
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			conn, err := c.dial(request.Context(), address)
			if err != nil {
				return nil, err
			}
			return wrap(conn), nil
		},
	}
	return transport.RoundTrip(request)
}

// Health is an answer to GET /healthz. A field that is missing, or of the
// wrong type, is empty.
type Health struct {
	StatusCode int    `json:"-"`
	Body       []byte `json:"-"`

	Status          string `json:"status"`
	ContractVersion string `json:"contract_version"`
	Busy            bool   `json:"busy"`
}

// Ready reports whether the brain says that it is up.
func (h Health) Ready() bool {
	return h.StatusCode == http.StatusOK && h.Status == contract.StatusReady
}

// Health probes once, within the contract's time for a probe. Any answer is a success.
func (c *Client) Health(ctx context.Context) (Health, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, contract.HealthTimeout, fmt.Errorf("no answer within %s", contract.HealthTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+"/healthz", nil)
	if err != nil {
		return Health{}, err
	}
	response, err := c.Do(request)
	if err != nil {
		return Health{}, err
	}
	defer response.Body.Close()
	health := Health{StatusCode: response.StatusCode}
	if health.Body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)); err != nil {
		return Health{}, err
	}
	_ = json.Unmarshal(health.Body, &health) // what does not fit stays empty, and so is not ready
	return health, nil
}

// AwaitIdle probes until the brain answers that it is not busy, or ctx ends.
func (c *Client) AwaitIdle(ctx context.Context) error {
	for poll := newPoller(); ; {
		if health, err := c.Health(ctx); err == nil && health.Ready() && !health.Busy {
			return nil
		}
		if err := poll.wait(ctx); err != nil {
			return err
		}
	}
}

// poller paces probes: quickly at first, and never more than a tenth of the
// time so far apart.
type poller struct{ began time.Time }

func newPoller() poller { return poller{time.Now()} }

func (p poller) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(min(max(time.Since(p.began)/10, time.Millisecond), 25*time.Millisecond)):
		return nil
	}
}

// RefusedError is an answer to POST /turn other than 200.
type RefusedError struct {
	StatusCode int
	Body       []byte
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the brain answered POST /turn with %d %s: %.300s", e.StatusCode, http.StatusText(e.StatusCode), bytes.TrimSpace(e.Body))
}

// Stream is the response to a turn. Closing it early aborts the turn.
type Stream struct {
	*contract.StreamReader
	io.Closer
}

// Turn posts a contract.TurnRequest and returns its steps. Ending ctx aborts it. If backlog is
// not nil, it follows the reading of this stream.
func (c *Client) Turn(ctx context.Context, body []byte, backlog *Backlog) (*Stream, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/turn", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.roundTrip(request, backlog.watch)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		giveUp := time.AfterFunc(contract.HealthTimeout, func() { response.Body.Close() })
		defer giveUp.Stop()
		answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // the status is the refusal, and this only explains it
		return nil, &RefusedError{StatusCode: response.StatusCode, Body: answer}
	}
	if err := contract.CheckEncoding(response.Header); err != nil {
		response.Body.Close()
		return nil, err
	}
	return &Stream{StreamReader: contract.NewStreamReader(response.Body), Closer: response.Body}, nil
}
