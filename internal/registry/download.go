package registry

import (
	"fmt"
	"io"
	"net/http"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/oc-runtime/oc/internal/problem"
)

// download is the body of a blob, which takes up where it was if the connection breaks.
type download struct {
	from    *session
	request *http.Request
	body    io.ReadCloser
	offset  int64
	breaks  int
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	d.offset += int64(n)
	if err == nil || err == io.EOF {
		return n, err
	}
	if d.breaks++; d.breaks >= maxAttempts {
		return n, problem.New(problem.Transient, "a download from %s keeps breaking: %w", d.from.repo, err).
			Hint("check your network, and run the command again")
	}
	return n, d.from.retry(d.request.Context(), d.from.reading(), d.resume)
}

func (d *download) resume() error {
	d.body.Close()
	rest := d.request.Clone(d.request.Context())
	rest.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	response, err := d.from.send(rest)
	if err == nil && response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		// Ranges are optional for a registry.
		response.Body.Close()
		response, err = d.from.send(d.request) //nolint:bodyclose // Close does
	}
	if err != nil {
		return err
	}
	if d.body = response.Body; response.StatusCode != http.StatusOK {
		return transport.CheckError(response, http.StatusPartialContent)
	}
	_, err = io.CopyN(io.Discard, d.body, d.offset)
	return err
}

func (d *download) Close() error { return d.body.Close() }
