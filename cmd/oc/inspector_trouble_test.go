package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/browser"
)

func TestInspectorWaitsForABrainThatDoesNotStart(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	d.edit("main.go", "func main() {", "func main() {\n\tpanic(\"no database\")")
	// A build that writes source must not count as a save for ever.
	d.edit("runtime.yaml", "build: ", "build: echo built >>README.md && ")
	i := d.inspect("-m", "waited")
	i.See("main", "The session did not start", "panic: no database")
	i.Audit("not-started")
	if builds := strings.Count(d.read("README.md"), "built\n"); builds > 4 {
		t.Errorf("it was built %d times", builds)
	}
	d.edit("runtime.yaml", "version:", "edition:")
	i.See(".problem", "edition")
	d.edit("main.go", `panic("no database")`, "")
	d.edit("runtime.yaml", "edition:", "version:")
	i.See("#turn-1", "waited", "completed")
}

func TestInspectorExplainsWhatItCannotRead(t *testing.T) {
	t.Parallel()
	const old = "ses_u5tkupzez6pjufcm"
	d := starterDesk(t, "fake")
	sessions := filepath.Join(d.ocHome(), "sessions")
	if err := os.CopyFS(sessions, os.DirFS(filepath.Join(testkit.Root(t), "testdata", "formats", "session-1"))); err != nil {
		t.Fatal(err)
	}
	noLog, noTrace := d.events("dev", "-m", "one")[0].Session, d.events("dev", "-m", "two")[0].Session
	written, _ := os.ReadFile(filepath.Join(sessions, noTrace, "trace"))
	testkit.WriteFiles(t, sessions, map[string]string{
		noLog + "/events.db": strings.Repeat("garbage ", 999), noTrace + "/trace": strings.Replace(string(written), `"type":"step"`, `"type":xstep"`, 1),
	})
	i := d.inspect()
	i.See("#welcome", "Send")
	i.Click("All sessions")
	i.See(".problem", noLog, "it is damaged")
	i.Open(i.origin + "/sessions/" + noLog)
	i.See("main", "This session cannot be read", "sessions rm "+noLog)
	i.Audit("damaged")

	i.Open(i.origin + "/sessions/" + noTrace)
	i.See("#conversation", "two")
	i.See(".pane", "it is damaged")
	i.Click("Steps")
	i.See(".records", "it is damaged", "model.reply")

	i.Open(i.origin + "/sessions/" + old)
	i.See("#turn-1", "Turn 1")
	i.See(".pane", "has no trace, since an earlier oc ran it")
	i.Audit("format-1")
	i.everyPage("/sessions/"+old, "/sessions/"+noTrace+"/log")
	i.Open(i.origin + "/sessions/" + old + "/turns/99")
	i.See(".pane", "this session has no turn 99")
}

func TestInspectorShowsTheStartOfWhatIsBulky(t *testing.T) {
	t.Parallel()
	args := []string{"-m", "megabytes 60", "-m", "texts 500", "-m", "commands 120"}
	for n := range 22 {
		args = append(args, "-m", fmt.Sprint("text number ", n+4))
	}
	i := newDesk(t, puppetConfig).inspect(args...)
	i.See("#turn-25", "completed")
	i.Miss("#conversation", "megabytes")
	i.Click("5 earlier turns")
	i.See("#turn-1", "xxxx", "All 63 MB")
	i.See("#turn-2", "step 0", "events are left out here", "step 499")
	i.Click("Turn 3")
	i.Click("Later calls")
	i.See("#waterfall", "Earlier calls")
	i.Click("Turn 1 ")
	i.See(".pane h2", "Turn 1 ")
	i.Click("Steps")
	i.See(".records", "All 63 MB")
	i.Audit("bulky")
	if size := browser.Eval[int](i.Tab, "document.body.innerHTML.length"); size > 200<<10 {
		t.Errorf("the page has %d bytes", size)
	}
	whole := browser.Eval[string](i.Tab, `[...document.querySelectorAll("a.raw")].find(a => a.innerText.includes("MB")).pathname`)
	if _, header, body := i.request(http.MethodGet, whole, nil, nil); len(body) < 60<<20 || !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") {
		t.Errorf("the step came as %d bytes, with %v", len(body), header)
	}
	i.Fill("Search this session", "step 499")
	i.Press("\r")
	i.See(".pane", "Turn 2 · agent.message", "Not searched whole")
	i.Click("Turn 2 · agent.message")
	i.Click("Later turns")
	i.See("#turn-25", "number 25")
}

func TestInspectorSaysWhenOcIsGone(t *testing.T) {
	t.Parallel()
	d := starterDesk(t, "fake")
	i := d.inspect("-m", "before")
	i.See("#turn-1", "completed")
	i.AllowFailedRequests()
	_ = i.oc.cmd.Process.Signal(syscall.SIGSTOP)
	i.See("#offline", "oc is not answering")
	_ = i.oc.cmd.Process.Signal(syscall.SIGCONT)
	i.Miss("#offline", "oc")

	i.stop()
	i.See("#offline", "oc is not answering")
	i.send("unsent")
	i.See("#refusal", "That did not reach oc")
	i.Audit("stopped")

	// The port was free a moment ago.
	again := d.serveInspector("--session", "last", "--port", i.origin[strings.LastIndex(i.origin, ":")+1:])
	i.See("#offline", "oc has been restarted")
	again.session()
	i.NewTab().Open(again.address)
	i.Miss("#offline", "oc")
	i.Click("Send")
	i.See("#turn-2", "unsent", "completed")
}

// A page that loads as oc ends must keep what it shows, and what has been typed in it.
func TestInspectorAnswersWellOrNotAtAllAsItEnds(t *testing.T) {
	t.Parallel()
	i := newDesk(t, puppetConfig).serveInspector("-m", "text hello")
	session := i.session()
	var pages sync.WaitGroup
	defer pages.Wait()
	for range 4 {
		pages.Go(func() {
			for {
				response, err := http.DefaultTransport.RoundTrip(i.newRequest(http.MethodGet, session, nil, nil))
				if err != nil {
					return
				}
				body, err := io.ReadAll(response.Body)
				if response.Body.Close(); err == nil && (!bytes.Contains(body, []byte("<textarea")) || bytes.Contains(body, []byte("context canceled"))) {
					t.Errorf("a page became:\n%s", body)
					return
				}
			}
		})
	}
	i.get(session)
	i.stop()
}

func TestInspectorStaysOnItsSourceAfterASessionOfAnImage(t *testing.T) {
	t.Parallel()
	testkit.NeedBubblewrap(t)
	d := starterDesk(t, "fake")
	d.start("push", "--skip-validate").wantExit(0)
	old := d.events("dev", "local/reviewer:0.1.0", "-m", "on the image")[0].Session
	i := d.inspect()
	i.See("#welcome", "Send")
	i.Open(i.origin + "/sessions/" + old)
	i.Click("Continue here")
	i.turn(2, "still there", "completed")
	i.See("#about", "from an image")
	d.edit("agent.go", "package main", "package main\noops")
	i.Click("Checks")
	i.Click("Run the tests")
	i.See("main", "No verdict", "agent.go")
	i.Click("Session")
	i.Click("New session")
	i.See("main", "The session did not start")
}
