package registry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
	rt "github.com/oc-runtime/oc/internal/testkit/registrytest"
)

// rewriting is a fault that has change edit each of the registry's answers.
func rewriting(change func(answer *httptest.ResponseRecorder, r *http.Request)) rt.Fault {
	return func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		answer := httptest.NewRecorder()
		registry.ServeHTTP(answer, r)
		change(answer, r)
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, answer.Body)
	}
}

// forbidding turns each 404 for a path that holds part into a 403 that gives nothing away.
func forbidding(part string) rt.Fault {
	return rewriting(func(answer *httptest.ResponseRecorder, r *http.Request) {
		if answer.Code == http.StatusNotFound && strings.Contains(r.URL.Path, part) {
			*answer = *httptest.NewRecorder()
			rt.Refuse(answer, http.StatusForbidden, "DENIED", "no")
		}
	})
}

// wantWholeCycle publishes two versions, promotes each, and goes back.
func wantWholeCycle(t *testing.T, c *Client, repository string) {
	t.Helper()
	open := func() *Repository { return must(c.Open(repository, "")) }
	for i, version := range []string{"1.0.0", "2.0.0"} {
		must(open().Publish(t.Context(), testRelease(version, testImage(int64(i), "amd64"))))
		must(open().Promote(t.Context(), version, "stable", false))
	}
	must(open().Rollback(t.Context(), "stable", false))
	if listing := must(open().List(t.Context())); listing.Channels[0].Version != "1.0.0" || listing.Versions[0].Report != Passed {
		t.Errorf("listed %+v", listing)
	}
}

func TestForbiddenMayMeanAbsent(t *testing.T) {
	server := rt.Start(t, rt.Options{})
	for repository, part := range map[string]string{"tags": "/manifests/", "everything": "/"} {
		server.Inject(forbidding(part))
		wantWholeCycle(t, newTestClient(t), server.Host+"/"+repository)
		_, err := openFresh(t, server.Host+"/"+repository).Publish(t.Context(), testRelease("1.0.0", testImage(9, "amd64")))
		wantProblem(t, err, problem.Conflict, "other content")
	}
}

func TestAVersionThatCannotBeReadIsNotTaken(t *testing.T) {
	denied := rt.Answer(http.StatusForbidden, "not for you")
	unlisted := func(code string) rt.Fault {
		return rt.On("(GET|HEAD) .*/(manifests|tags)/", rt.Always, func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
			if strings.Contains(r.URL.Path, "/tags/") {
				rt.Refuse(w, http.StatusNotFound, code, "")
			} else {
				denied(w, r, registry)
			}
		})
	}
	for name, fault := range map[string]rt.Fault{
		"listed":     rt.On("(GET|HEAD) .*/manifests/", rt.Always, denied),
		"write-only": rt.On("(GET|HEAD) /v2/demo/", rt.Always, denied),
		"no access":  rt.On("/v2/demo/", rt.Always, denied),
		"no list":    unlisted("UNSUPPORTED"),
		"hidden":     unlisted("NAME_UNKNOWN"),
	} {
		t.Run(name, func(t *testing.T) {
			server := rt.InMemory(t, false)
			publishVersions(t, server.Host+"/demo", "1.0.0")
			server.Inject(fault)
			_, err := openFresh(t, server.Host+"/demo").Publish(t.Context(), Release{Version: "1.0.0", Artifact: testImage(9, "amd64")})
			wantProblem(t, err, problem.Refused, "not for you")
			_, err = openFresh(t, server.Host+"/demo").Promote(t.Context(), "1.0.0", "stable", true)
			if name != "hidden" {
				wantProblem(t, err, problem.Refused, "not for you")
			}
			if writes := server.Requests("PUT .*/manifests/[^s]"); len(writes) > 0 {
				t.Errorf("wrote %q", writes)
			}
		})
	}
}

func TestWaysToRefuseTheReferrersAPI(t *testing.T) {
	for name, fault := range map[string]rt.Fault{
		"not allowed": rt.Answer(http.StatusMethodNotAllowed, ""),
		"forbidden":   rt.Answer(http.StatusForbidden, ""),
		"a redirect":  rt.Answer(http.StatusSeeOther, "", "Location", "https://"+rt.Unreachable(t)+"/sign-in"),
		"a web page":  func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "<html>") },
	} {
		t.Run(name, func(t *testing.T) {
			server := rt.InMemory(t, false)
			server.Inject(rt.On("/referrers/", rt.Always, fault))
			wantWholeCycle(t, newTestClient(t), server.Host+"/demo")
		})
	}
}

func TestAReferrersAPIElsewhereIsFollowed(t *testing.T) {
	mirror, origin := rt.InMemory(t, false), rt.InMemory(t, true)
	publishVersions(t, origin.Host+"/demo", "1.0.0")
	mirror.Inject(rt.On("/v2/demo/", rt.Always, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		// By another name, it is another host, and at a private address.
		http.Redirect(w, r, "http://"+origin.Host+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	if d := must(newTestClient(t).Inspect(t.Context(), strings.Replace(mirror.Host, "127.0.0.1", "localhost", 1)+"/demo:1.0.0", Gate{})); d.Report == nil {
		t.Errorf("got %+v", d)
	}
}

func TestAChallengeAfterAnOpenGreeting(t *testing.T) {
	server := rt.Start(t, rt.Options{Auth: rt.Token})
	server.Inject(rt.On("GET /v2/$", rt.Always, rt.Answer(http.StatusOK, "")))
	c := newTestClient(t)
	for _, password := range []string{"wrong", rt.Password} {
		if account := must(c.Login(t.Context(), must(ParseHost(server.Host)), rt.User, password)); account.Checked {
			t.Errorf("%q is said to be checked", password)
		}
		if err := must(c.Open(server.Host+"/demo", "")).CheckAccess(t.Context()); password != rt.Password {
			wantProblem(t, err, problem.Refused, "were refused")
		}
	}
	wantWholeCycle(t, c, server.Host+"/demo")
}

func TestAnUploadStaysOnTLS(t *testing.T) {
	server := rt.Start(t, rt.Options{Auth: rt.Basic, TLS: true})
	server.Inject(rewriting(func(answer *httptest.ResponseRecorder, _ *http.Request) {
		answer.Header().Set("Location", strings.Replace(answer.Header().Get("Location"), "https:", "http:", 1))
	}))
	c := newTestClient(t)
	server.LogIn(t, c.dockerDir())
	wantWholeCycle(t, c, server.Host+"/demo")
}

func TestARefusalsDetailIsShown(t *testing.T) {
	for want, detail := range map[string]any{
		"400 Bad Request: invalid: unknown type hint: x": "unknown type\nhint: x",
		`400 Bad Request: invalid: {"limit":3}`:          map[string]int{"limit": 3},
		"400 Bad Request: invalid":                       struct{}{},
	} {
		server := rt.InMemory(t, false)
		server.Inject(rt.On("PUT .*/manifests/", rt.Always, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			rt.RefuseInDetail(w, http.StatusBadRequest, "MANIFEST_INVALID", "invalid", detail)
		}))
		_, err := openFresh(t, server.Host+"/demo").Publish(t.Context(), Release{Version: "1.0.0", Artifact: testImage(1, "amd64")})
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyAStrangerIsAdvisedToLogIn(t *testing.T) {
	server := rt.InMemory(t, false)
	server.Inject(rt.On("/manifests/", rt.Always, rt.Answer(http.StatusTooManyRequests, "")))
	c := newTestClient(t)
	for _, advised := range []bool{true, false} {
		_, err := c.Fetch(t.Context(), server.Host+"/demo:1.0.0", v1.Platform{})
		if wantProblem(t, err, problem.Transient, "429"); strings.Contains(problem.HintOf(err), "oc runtime login") != advised {
			t.Errorf("the hint is %q", problem.HintOf(err))
		}
		server.LogIn(t, c.dockerDir())
	}
}

func TestPushesOfTheSameContentAtOnce(t *testing.T) {
	server, release := rt.Start(t, rt.Options{}), testRelease("1.0.0", testIndex(1))
	for round := range 3 {
		repository := fmt.Sprint(server.Direct, "/round-", round)
		var group sync.WaitGroup
		for range 3 {
			r := openFresh(t, repository)
			// The registry's files are rewritten in real time.
			r.client.firstBackoff = NewClient("", nil).firstBackoff
			group.Go(func() {
				if _, err := r.Publish(t.Context(), release); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if got := rt.Audit(t, repository)["1.0.0"]; got.Referrers != 3 {
			t.Errorf("the version is %+v", got)
		}
	}
}
