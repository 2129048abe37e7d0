package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"golang.org/x/sys/unix"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

const deskImage = "local/agent:0.1.0"

// newImageDesk has the fake starter, behind a wrapper that leaves a
// daemon. The command lines of both hold the desk's home.
func newImageDesk(t *testing.T) *desk {
	testkit.NeedBubblewrap(t)
	d := newDesk(t, "")
	base, err := layout.Write(filepath.Join(d.home, "base"), empty.Index)
	if err == nil {
		err = base.AppendImage(testkit.BaseImage(t, "sh", "setsid", "sleep"), taggedLatest())
	}
	if err == nil {
		err = os.CopyFS(d.path("source"), os.DirFS(filepath.Join(testkit.Root(t), "examples", "fake")))
	}
	if err != nil {
		t.Fatal(err)
	}
	d.save("start", `trap '' TERM HUP; setsid sh -c 'sleep 600; exit' "$1" & ./brain; exit`)
	d.save(".ocignore", "source")
	d.save("runtime.yaml", "name: agent\nversion: 0.1.0\ncontract_version: '1'\nsdk: claude\n"+
		"command: [sh, start, '"+d.home+"']\nbuild: CGO_ENABLED=0 go build -trimpath -o brain source/*.go\nimage: {base: 'oci:"+string(base)+":latest'}\n")
	return d
}

// processesNaming returns a descriptor for each process with the text in its
// command line. Each becomes readable when its process ends.
func processesNaming(t *testing.T, text string) (found []unix.PollFd) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range lines {
		if line, _ := os.ReadFile(name); bytes.Contains(line, []byte(text)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(name)))
			if fd, err := unix.PidfdOpen(pid, 0); err == nil {
				t.Cleanup(func() { unix.Close(fd) })
				found = append(found, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
			}
		}
	}
	return found
}

func TestImageProcesses(t *testing.T) {
	t.Parallel()
	d := newImageDesk(t)
	d.start("push", "--skip-validate").wantExit(0)

	// On an empty cache, so that they also unpack at once.
	var several sync.WaitGroup
	for i := range 4 {
		several.Go(func() {
			word := "brain" + strconv.Itoa(i)
			if texts := agentTexts(d.events("dev", deskImage, "-m", word)); len(texts) != 1 || texts[0] != word {
				t.Errorf("side by side, %s said %q", word, texts)
			}
		})
	}
	several.Wait()

	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		oc := d.start("dev", deskImage)
		oc.send("hello")
		oc.await("✓ completed")
		processes := processesNaming(t, d.home)
		if len(processes) < 4 {
			t.Errorf("found %d processes, want at least a supervisor, bubblewrap, the wrapper and its daemon", len(processes))
		}
		_ = oc.cmd.Process.Signal(signal)
		for _, process := range processes {
			ended, err := 0, error(unix.EINTR)
			for errors.Is(err, unix.EINTR) {
				ended, err = unix.Poll([]unix.PollFd{process}, 60_000)
			}
			if ended != 1 {
				t.Errorf("a process outlives an oc that was %v: %v", signal, err)
			}
		}
	}

	// Pruning leaves a running brain its files.
	oc := d.start("dev", deskImage)
	oc.await("scripted model")
	prune := d.start("cache", "prune")
	prune.await("waiting for")
	oc.send("/restart")
	oc.await("restarted the brain")
	oc.wantExit(0)
	prune.wantExit(0)
}

func TestImageRunsAfterAKillWhileUnpacking(t *testing.T) {
	t.Parallel()
	d, registry := newImageDesk(t), registrytest.InMemory(t, true)
	d.start("push", "--skip-validate", "--repository", registry.Host+"/agent").wantExit(0)
	ref := registry.Host + "/agent:0.1.0"

	stalled := newScreen(t)
	registry.Inject(func(w http.ResponseWriter, r *http.Request, behind http.Handler) {
		answer := httptest.NewRecorder()
		behind.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		if answer.Body.Len() < 1<<20 {
			_, _ = answer.Body.WriteTo(w)
			return
		}
		_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2))
		fmt.Fprint(stalled, "half a layer")
		<-r.Context().Done()
	})
	oc := d.start("dev", ref)
	stalled.await("half a layer")
	_ = oc.cmd.Process.Kill()
	oc.wantExit(-1)
	registry.Inject(nil)

	unfinished := filepath.Join(d.home, ".oc", "cache", "*", "tmp", "*")
	before, _ := filepath.Glob(unfinished)
	texts := agentTexts(d.events("dev", ref, "-m", "hello"))
	if after, _ := filepath.Glob(unfinished); len(before) == 0 || len(after) != 0 || len(texts) != 1 {
		t.Errorf("the kill left %v and the next run %v; the brain said %q", before, after, texts)
	}

	registry.Inject(nil)
	d.events("dev", ref, "-m", "hello")
	if blobs := registry.Requests("GET .*/blobs/"); len(blobs) > 1 {
		t.Errorf("with the image unpacked, more than its config was fetched: %v", blobs)
	}
}
