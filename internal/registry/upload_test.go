package registry

import (
	"bytes"
	"net/http"
	"sync"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
	rt "github.com/oc-runtime/oc/internal/testkit/registrytest"
)

func TestOverlappingUploadsSendEachBlobOnce(t *testing.T) {
	const size = 100 << 10
	blobs := []blob{newBlob(bytes.Repeat([]byte("a"), size)), newBlob(bytes.Repeat([]byte("b"), size))}
	server := rt.InMemory(t, false)
	for _, repository := range []string{server.Host + "/demo", "oci:" + t.TempDir()} {
		r := openFresh(t, repository)
		var last int64
		progress := func(done, total int64) {
			if done < last || total != 2*size {
				t.Errorf("after %d, progress is %d of %d", last, done, total)
			}
			last = done
		}
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() { must(0, r.upload(t.Context(), blobs, progress)) })
		}
		group.Wait()
		if r.UploadedBytes() != 2*size || last != 2*size {
			t.Errorf("%s counted %d bytes, and told of %d", r, r.UploadedBytes(), last)
		}
	}
	if requests := server.Requests("^(HEAD|PATCH)"); len(requests) != 2*len(blobs) {
		t.Errorf("made %q", requests)
	}
}

func TestAFailedUploadCanBeMadeAgain(t *testing.T) {
	server, blobs := rt.InMemory(t, false), []blob{newBlob([]byte("content"))}
	r := openFresh(t, server.Host+"/demo")
	server.Inject(rt.On("PUT", 1, rt.Answer(http.StatusBadRequest, "not today")))
	wantProblem(t, r.upload(t.Context(), blobs, nil), problem.Refused, "not today")
	must(0, r.upload(t.Context(), blobs, nil))
	if got := must(r.readBlob(t.Context(), blobs[0].digest)); r.UploadedBytes() != int64(len(got)) {
		t.Errorf("counted %d bytes for %q", r.UploadedBytes(), got)
	}
}
