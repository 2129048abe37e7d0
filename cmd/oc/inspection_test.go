package main

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/browser"
)

// inspection is a running `oc runtime ui`, and a browser that has opened its address.
type inspection struct {
	*browser.Tab
	desk *desk
	oc   *running
	// address has the token, and origin has not.
	address, origin string
}

// starterDesk has a new project from a starter.
func starterDesk(t testing.TB, template string) *desk {
	d := &desk{TB: t, dir: filepath.Join(t.TempDir(), "reviewer"), home: t.TempDir()}
	d.env = testkit.Environ(t, d.home)
	create := d.command("init", d.dir, "--template", template)
	create.Dir = d.home
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return d
}

func (d *desk) read(name string) string {
	d.Helper()
	content, err := os.ReadFile(d.path(name))
	if err != nil {
		d.Fatal(err)
	}
	return string(content)
}

// edit saves a file with one text in place of another.
func (d *desk) edit(name, old, fresh string) {
	d.Helper()
	content := d.read(name)
	if !strings.Contains(content, old) {
		d.Fatalf("%s has no %q", name, old)
	}
	d.save(name, strings.Replace(content, old, fresh, 1))
}

// awaitFile waits for a path under OC_HOME.
func (d *desk) awaitFile(pattern string) string {
	d.Helper()
	for giveUp, poll := time.After(2*time.Minute), time.Tick(10*time.Millisecond); ; {
		if found, _ := filepath.Glob(filepath.Join(d.ocHome(), pattern)); len(found) > 0 {
			return found[0]
		}
		select {
		case <-poll:
		case <-giveUp:
			d.Fatalf("%s never appeared", pattern)
		}
	}
}

// outlasting lets a command run on into the test's cleanup, so that the browser ends before its server.
type outlasting struct{ testing.TB }

func (outlasting) Context() context.Context { return context.Background() }

// serveInspector starts one with no browser.
func (d *desk) serveInspector(args ...string) *inspection {
	d.Helper()
	patient := *d
	patient.TB = outlasting{d.TB}
	i := &inspection{desk: d, oc: patient.start(append([]string{"ui", "--no-open"}, args...)...)}
	d.Cleanup(func() {
		if i.oc.cmd.ProcessState == nil {
			i.stop()
		}
	})
	i.oc.await("until Ctrl-C")
	found := regexp.MustCompile(`(?m)^(http://127\.0\.0\.1:\d+)/\?token=\w{26}$`).FindStringSubmatch(i.oc.String())
	if found == nil {
		d.Fatalf("there is no address in:\n%s", i.oc)
	}
	i.address, i.origin = found[0], found[1]
	return i
}

func (d *desk) inspect(args ...string) *inspection {
	d.Helper()
	testkit.Need(d, "chromium")
	i := d.serveInspector(args...)
	i.Tab = browser.Start(d.TB)
	i.Open(i.address)
	return i
}

func (i *inspection) stop() {
	i.desk.Helper()
	_ = i.oc.cmd.Process.Signal(os.Interrupt)
	i.oc.wantExit(0)
}

func (i *inspection) send(message string) {
	i.Helper()
	i.Fill("Message", message)
	i.Press("\r")
}

// turn sends a message, and waits for the turn with this number to end so.
func (i *inspection) turn(number int, message, ending string) {
	i.Helper()
	i.send(message)
	i.See(fmt.Sprint("#turn-", number, " .ending"), ending)
}

func (i *inspection) reload() {
	i.Helper()
	i.Open(i.Address())
}

// newRequest is what a page of the inspector's own would send, unless the headers say otherwise. An empty one is left out.
func (i *inspection) newRequest(method, path string, form url.Values, headers map[string]string) *http.Request {
	r, _ := http.NewRequestWithContext(i.desk.Context(), method, i.origin+path, strings.NewReader(form.Encode()))
	_, token, _ := strings.Cut(i.address, "token=")
	all := map[string]string{"Origin": i.origin, "Cookie": "oc-ui-" + r.URL.Port() + "=" + token, "Content-Type": "application/x-www-form-urlencoded"}
	maps.Copy(all, headers)
	for name, value := range all {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	r.Host = cmp.Or(all["Host"], r.Host)
	return r
}

func (i *inspection) respond(method, path string, form url.Values, headers map[string]string) *http.Response {
	i.desk.Helper()
	response, err := http.DefaultTransport.RoundTrip(i.newRequest(method, path, form, headers))
	if err != nil {
		i.desk.Fatal(err)
	}
	return response
}

func (i *inspection) request(method, path string, form url.Values, headers map[string]string) (status int, header http.Header, body string) {
	i.desk.Helper()
	response := i.respond(method, path, form, headers)
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(content)
}

func (i *inspection) get(path string) string {
	_, _, body := i.request(http.MethodGet, path, nil, nil)
	return body
}

func (i *inspection) post(path string, form url.Values) string {
	_, _, body := i.request(http.MethodPost, path, form, nil)
	return body
}

// session waits for the first to open, and returns its path.
func (i *inspection) session() string {
	for poll := time.Tick(10 * time.Millisecond); ; <-poll {
		if _, header, body := i.request(http.MethodGet, "/", nil, nil); header.Get("Location") != "" {
			return header.Get("Location")
		} else if strings.Contains(body, "did not start") {
			i.desk.Fatalf("%s", i.oc)
		}
	}
}

// everyPage follows each link from a path that stays in the inspector, and returns the bodies by their paths.
func (i *inspection) everyPage(paths ...string) map[string]string {
	pages, link := map[string]string{}, regexp.MustCompile(`href="(/sessions[^"]*)"`)
	for ; len(paths) > 0; paths = paths[1:] {
		if _, seen := pages[paths[0]]; seen {
			continue
		}
		status, _, body := i.request(http.MethodGet, paths[0], nil, nil)
		if pages[paths[0]] = body; status != http.StatusOK {
			i.desk.Errorf("%s gives %d: %.300s", paths[0], status, body)
		}
		for _, match := range link.FindAllStringSubmatch(body, -1) {
			paths = append(paths, html.UnescapeString(match[1]))
		}
	}
	return pages
}
