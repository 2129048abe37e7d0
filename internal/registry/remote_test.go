package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/oc-runtime/oc/internal/problem"
	rt "github.com/oc-runtime/oc/internal/testkit/registrytest"
)

func TestPassingFaultsAreRiddenOut(t *testing.T) {
	server := rt.Start(t, rt.Options{})
	release := testRelease("1.0.0", testImage(1, "amd64"))
	refusing := func(status int, code string) rt.Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { rt.Refuse(w, status, code, "") }
	}
	clean := must(openFresh(t, server.Host+"/clean").Publish(t.Context(), release))
	for name, fault := range map[string]rt.Fault{
		"greeting":         rt.On("GET /v2/$", maxAttempts-1, rt.Answer(http.StatusServiceUnavailable, "")),
		"limited":          rt.On("POST", maxAttempts-1, rt.Answer(http.StatusTooManyRequests, "", "Retry-After", "0")),
		"gateway":          rt.On("PUT .*/manifests/", maxAttempts-1, rt.Answer(http.StatusBadGateway, "")),
		"cut-upload":       rt.On("PATCH", maxAttempts-1, rt.CutRequest),
		"lost-commit":      rt.On("PUT .*/blobs/", maxAttempts-1, rt.LoseAnswer),
		"lost-tag":         rt.On("PUT .*/manifests/1.0.0", 1, rt.LoseAnswer),
		"cut-read-back":    rt.On("(GET|HEAD) .*/manifests/1.0.0", maxAttempts-1, rt.CutAnswer),
		"forgotten-upload": rt.On("PUT .*/blobs/", 1, refusing(http.StatusNotFound, "BLOB_UPLOAD_UNKNOWN")),
		"rival-blob":       rt.On("PUT .*/blobs/", 1, refusing(http.StatusBadRequest, "DIGEST_INVALID")),
		"rival-manifest":   rt.On("PUT .*/manifests/", maxAttempts-1, refusing(http.StatusBadRequest, "DIGEST_INVALID")),
		"rival-link":       rt.On("PUT .*/manifests/", maxAttempts-1, refusing(http.StatusBadRequest, "MANIFEST_BLOB_UNKNOWN")),
	} {
		t.Run(name, func(t *testing.T) {
			server.Inject(fault)
			published, err := openFresh(t, server.Host+"/"+name).Publish(t.Context(), release)
			if err != nil || published.UploadedBytes != clean.UploadedBytes {
				t.Fatalf("uploaded %d bytes, want %d: %v", published.UploadedBytes, clean.UploadedBytes, err)
			}
			if got := rt.Audit(t, server.Direct+"/"+name)["1.0.0"]; got.Referrers != 3 {
				t.Errorf("the version is %+v", got)
			}
		})
	}
}

func TestLastingFaultsAreExplained(t *testing.T) {
	page := func(body []byte) rt.Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = w.Write(body) }
	}
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	for name, c := range map[string]struct {
		fault rt.Fault
		kind  problem.Kind
		text  string
		tries int
	}{
		"down":           {rt.Answer(http.StatusInternalServerError, ""), problem.Transient, "500 Internal", maxAttempts},
		"long wait":      {rt.Answer(http.StatusTooManyRequests, "", "Retry-After", "3600"), problem.Transient, "429", 1},
		"wait until":     {rt.Answer(http.StatusServiceUnavailable, "", "Retry-After", tomorrow), problem.Transient, "503", 1},
		"forbidden":      {rt.Answer(http.StatusForbidden, "no such team"), problem.Refused, "no such team", 1},
		"a web page":     {page([]byte("<html>")), problem.Local, "not an image manifest", 1},
		"a huge answer":  {page(make([]byte, maxManifestBytes+1)), problem.Local, "larger than 4.0 MiB", 1},
		"a loop":         {rt.Answer(http.StatusFound, "", "Location", "1.0.0"), problem.Refused, "redirects without end", maxRedirects},
		"broken answers": {rt.CutAnswer, problem.Transient, "keeps breaking", maxAttempts},
	} {
		t.Run(name, func(t *testing.T) {
			server := rt.InMemory(t, false)
			publishVersions(t, server.Host+"/demo", "1.0.0")
			server.Inject(rt.On("GET .*/manifests/", rt.Always, c.fault))
			_, _, err := openFresh(t, server.Host+"/demo").lookUp(t.Context(), "1.0.0")
			wantProblem(t, err, c.kind, c.text)
			if tries := server.Requests("GET .*/manifests/"); len(tries) != c.tries {
				t.Errorf("made %d tries, want %d", len(tries), c.tries)
			}
		})
	}
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	t.Parallel()
	server := rt.InMemory(t, false)
	server.Inject(rt.On("/manifests/", 1, rt.Answer(http.StatusTooManyRequests, "", "Retry-After", "1")))
	r, started, notices := openFresh(t, server.Host+"/demo"), time.Now(), []string{}
	r.client.Notify = func(notice string) { notices = append(notices, notice) }
	if _, _, err := r.Version(t.Context(), "1.0.0"); err != nil || time.Since(started) < time.Second {
		t.Errorf("came back after %s: %v", time.Since(started), err)
	}
	if want := "waiting 1s, as " + server.Host + " asks (429 Too Many Requests)"; !slices.Equal(notices, []string{want}) {
		t.Errorf("was told %q", notices)
	}
}

func TestInterruptEndsAWait(t *testing.T) {
	server := rt.InMemory(t, false)
	ctx, cancel := context.WithCancel(t.Context())
	server.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		defer cancel()
		rt.Answer(http.StatusTooManyRequests, "", "Retry-After", "25")(w, r, registry)
	})
	if _, _, err := openFresh(t, server.Host+"/demo").Version(ctx, "1.0.0"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBrokenDownloadResumes(t *testing.T) {
	onEachRegistry(t, func(t *testing.T, server *rt.Registry) {
		publishVersions(t, server.Host+"/demo", "1.0.0")
		fetched := must(newTestClient(t).Fetch(t.Context(), server.Host+"/demo:1.0.0", v1.Platform{}))
		server.Inject(rt.On("GET .*/blobs/", 3, rt.CutAnswer))
		if err := validate.Image(fetched.Image); err != nil {
			t.Error(err)
		}
		server.Inject(rt.On("GET .*/blobs/", rt.Always, rt.CutAnswer))
		_, err := io.ReadAll(must(must(fetched.Image.Layers())[0].Compressed()))
		wantProblem(t, err, problem.Transient, "keeps breaking")
	})
}

func TestADamagedDownloadIsNoticed(t *testing.T) {
	server := rt.InMemory(t, false)
	publishVersions(t, server.Host+"/demo", "1.0.0")
	for _, path := range []string{"/manifests/", "/blobs/"} {
		server.Inject(rt.On("GET .*"+path, rt.Always, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "{}") }))
		_, err := newTestClient(t).Fetch(t.Context(), server.Host+"/demo@"+must(testImage(0, "amd64").Digest()).String(), v1.Platform{})
		wantProblem(t, err, problem.Local, "does not match its digest")
	}
}

func TestPagedTagsAreAllListed(t *testing.T) {
	server := rt.InMemory(t, false)
	publishVersions(t, server.Host+"/demo", "1.0.0", "1.2.0", "1.10.0")
	var endless atomic.Bool
	server.Inject(rt.On("/tags/list", rt.Always, func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		at, _ := strconv.Atoi(r.FormValue("page"))
		whole, all := httptest.NewRecorder(), page{}
		registry.ServeHTTP(whole, r)
		_ = json.NewDecoder(whole.Body).Decode(&all)
		if at+1 < len(all.Tags) || endless.Load() {
			w.Header().Set("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, r.URL.Path, (at+1)%len(all.Tags)))
		}
		_ = json.NewEncoder(w).Encode(page{Tags: all.Tags[at : at+1]})
	}))
	var got []string
	for _, version := range must(openFresh(t, server.Host+"/demo").List(t.Context())).Versions {
		got = append(got, version.Version)
	}
	if !slices.Equal(got, []string{"1.10.0", "1.2.0", "1.0.0"}) {
		t.Errorf("listed %q", got)
	}
	endless.Store(true)
	_, err := openFresh(t, server.Host+"/demo").List(t.Context())
	wantProblem(t, err, problem.Refused, "more than 1000 pages")
}

func TestATagsDigestCostsNoPull(t *testing.T) {
	hub := rt.DockerHub(t, rt.InMemory(t, true), 0)
	publishVersions(t, hub.Direct+"/public/demo", "1.0.0")
	want, r := must(testImage(0, "amd64").Digest()), openFresh(t, hub.Host+"/public/demo")
	if got, found, err := r.digestAt(t.Context(), "1.0.0"); got != want || !found {
		t.Errorf("got %s: %v", got, err)
	}
	if _, found, err := r.digestAt(t.Context(), "2.0.0"); found || err != nil || hub.Pulls() != 0 {
		t.Errorf("found is %v after %d pulls: %v", found, hub.Pulls(), err)
	}
}

func TestATagsDigestWithoutItsHeader(t *testing.T) {
	server := rt.InMemory(t, false)
	publishVersions(t, server.Host+"/demo", "1.0.0")
	server.Inject(rt.On("HEAD", rt.Always, rt.Answer(http.StatusOK, "")))
	if got, _, err := openFresh(t, server.Host+"/demo").digestAt(t.Context(), "1.0.0"); got != must(testImage(0, "amd64").Digest()) {
		t.Errorf("got %s: %v", got, err)
	}
}
