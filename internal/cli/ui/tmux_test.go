package ui

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/testkit"
)

// window is a UI on a real terminal emulator, 20 columns by 8 rows.
type window struct {
	*testing.T
	*UI
	dir    string
	tty    *os.File
	prompt *Prompt
}

func newWindow(t *testing.T, options Options) *window {
	t.Helper()
	testkit.Need(t, "tmux")
	// A socket's path must be shorter than those of t.TempDir.
	dir, err := os.MkdirTemp("", "tmux")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	w := &window{T: t, dir: dir}
	// The pane's own program leaves the terminal to this process.
	path := w.tmux("new-session", "-d", "-x", "20", "-y", "8", "-P", "-F", "#{pane_tty}", "sleep", "600")
	t.Cleanup(func() { w.tmux("kill-server") })
	if w.tty, err = os.OpenFile(strings.TrimSpace(path), os.O_RDWR|syscall.O_NOCTTY, 0); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.tty.Close() })
	w.UI = New(Streams{In: w.tty, Out: w.tty, Err: w.tty}, options)
	w.prompt = w.NewPrompt(LoadHistory(filepath.Join(dir, "history")), []string{"/log", "/lose-box"})
	return w
}

func (w *window) tmux(args ...string) string {
	w.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(w.dir, "socket")}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "LANG=C.UTF-8"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("tmux %q: %v: %s", args, err, output)
	}
	return string(output)
}

func (w *window) press(keys string) {
	w.Helper()
	testkit.WriteFiles(w.T, w.dir, map[string]string{"keys": keys})
	w.tmux("load-buffer", filepath.Join(w.dir, "keys"), ";", "paste-buffer", "-r")
}

func (w *window) resize(columns int) { w.tmux("resize-window", "-x", strconv.Itoa(columns)) }

// shows waits for the cursor to be at "column,row", and for these rows, with any that have scrolled away.
func (w *window) shows(cursor string, rows ...string) {
	w.Helper()
	want := strings.TrimSpace(cursor + "\n" + strings.Join(rows, "\n"))
	w.await(want, "display", "-p", "#{cursor_x},#{e|+:#{cursor_y},#{history_size}}", ";", "capture-pane", "-p", "-S", "-")
}

func (w *window) await(want string, query ...string) {
	w.Helper()
	for giveUp := time.Now().Add(time.Minute); ; {
		got := strings.TrimSpace(w.tmux(query...))
		if got == want {
			return
		} else if time.Now().After(giveUp) {
			w.Fatalf("the terminal shows\n%s\nwant\n%s", got, want)
		}
	}
}

// read starts a Read, and returns a function that waits for its result.
func (w *window) read(ctx context.Context) func() (string, error) {
	var message string
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		message, err = w.prompt.Read(ctx)
	}()
	w.Cleanup(func() { <-done })
	return func() (string, error) {
		<-done
		return message, err
	}
}

// open shows the first prompt.
func (w *window) open() func() (string, error) {
	w.Helper()
	result := w.read(w.Context())
	w.shows("2,0", "›")
	return result
}

func (w *window) wantMessage(result func() (string, error), want string) {
	w.Helper()
	if got, err := result(); got != want || err != nil {
		w.Errorf("read %.100q, %v, want %.100q", got, err, want)
	}
}
