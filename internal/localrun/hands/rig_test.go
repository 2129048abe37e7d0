package hands

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

// patience bounds waits that end at once when all is well.
const patience = time.Minute

// rig makes boxes on one engine, for a caller with a home and a secret.
type rig struct {
	engine  Engine
	home    string
	environ []string
}

func newRig(t testing.TB, engine Engine) rig {
	t.Helper()
	testkit.Need(t, "bash")
	r := rig{engine: engine, home: t.TempDir()}
	r.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "API_KEY=dummy-secret", "https_proxy=http://me:dummy-secret@127.0.0.1:1"}
	switch engine {
	case Bubblewrap:
		testkit.NeedBubblewrap(t)
	case Container:
		testkit.Need(t, "podman")
		image := testkit.BaseImage(t, strings.Fields("bash sh cat chmod env head ln ls mkdir mkfifo readlink rm script setsid sleep stat stty touch truncate tty yes")...)
		r.environ = append(r.environ, testkit.Podman(t, map[string]v1.Image{DefaultImage: image})...)
	}
	return r
}

// testBox fails its test on errors that the test does not ask to see.
type testBox struct {
	*Box
	t testing.TB
}

func (r rig) open(t testing.TB, settings project.Hands) testBox {
	t.Helper()
	plan, err := Choose(t.Context(), Request{Engine: r.engine, Settings: settings, Environ: r.environ})
	if err != nil {
		t.Fatal(err)
	}
	workspace := filepath.Join(t.TempDir(), `Zoë's work, a:b`)
	if err := os.Mkdir(workspace, 0o700); err != nil {
		t.Fatal(err)
	}
	box := plan.Open(workspace, t.TempDir())
	t.Cleanup(func() { box.Close() })
	return testBox{Box: box, t: t}
}

func (b testBox) with(t testing.TB) testBox { return testBox{Box: b.Box, t: t} }

type outcome struct {
	Code           int
	Stdout, Stderr string
}

func (b testBox) try(command string) outcome {
	b.t.Helper()
	var stdout, stderr strings.Builder
	result, err := b.Exec(b.t.Context(), command, patience, &stdout, &stderr)
	if err != nil || result.TimedOut {
		b.t.Errorf("%.200s: %+v, %v", command, result, err)
	}
	return outcome{Code: result.ExitCode, Stdout: stdout.String(), Stderr: stderr.String()}
}

// sh runs a command that must succeed, and returns its stdout.
func (b testBox) sh(command string) string {
	b.t.Helper()
	got := b.try(command)
	if got.Code != 0 {
		b.t.Fatalf("%.200s: %+v", command, got)
	}
	return got.Stdout
}

func (b testBox) read(name string) (string, error) {
	var content strings.Builder
	err := b.Read(b.t.Context(), name, &content)
	return content.String(), err
}

// sleeper is a command that can be told apart in the host's process list.
type sleeper string

func newSleeper() sleeper {
	digits := make([]byte, 6)
	rand.Read(digits)
	return sleeper(fmt.Sprintf("sleep 600.%d%d%d%d%d%d", digits[0], digits[1], digits[2], digits[3], digits[4], digits[5]))
}

func (s sleeper) await(t testing.TB, want int) {
	t.Helper()
	eventually(t, fmt.Sprintf("%d of %q are running", want, s), func() bool {
		list, err := exec.CommandContext(t.Context(), testkit.Need(t, "ps"), "-A", "-o", "args=").Output()
		if err != nil {
			t.Fatal(err)
		}
		count := 0
		for line := range bytes.Lines(list) {
			if string(bytes.TrimSpace(line)) == string(s) {
				count++
			}
		}
		return count == want
	})
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for tick := time.Tick(50 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
