package hands

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func testOwnProcesses(t *testing.T, b testBox) {
	ours, err := os.Readlink("/proc/self/ns/pid")
	theirs := strings.TrimSpace(b.sh("readlink /proc/self/ns/pid"))
	if err != nil || !strings.HasPrefix(theirs, "pid:") || theirs == ours {
		t.Fatalf("hands are in PID namespace %q, and the test in %q (%v)", theirs, ours, err)
	}
	// The command checks again, in case the sandbox has been replaced meanwhile.
	b.try("[[ $(readlink /proc/self/ns/pid) == " + shellQuote(theirs) + " ]] && kill -9 -1")
	if got := b.sh("echo still here"); got != "still here\n" {
		t.Errorf("the next call gave %q", got)
	}
}

func testHiddenHost(t *testing.T, r rig) {
	testkit.WriteFiles(t, r.home, map[string]string{"secret": "dummy"})
	// This stands for an OC_HOME under a system folder, since tests cannot write there.
	r.environ = append([]string{"OC_HOME=/usr/share"}, r.environ...)
	b := r.open(t, project.Hands{})
	for _, path := range []string{r.home, b.workspace, b.scratch, "/etc/shadow", "/usr/share/*"} {
		if got := b.try("ls -d " + strings.Replace(shellQuote(path), "*", "'*'", 1)); got.Code == 0 {
			t.Errorf("hands can see %s", got.Stdout)
		}
	}
	if got := b.sh("cat /proc/1/environ"); strings.Contains(got, "dummy-secret") {
		t.Errorf("the first process has %q", got)
	}
}

func testFilesystem(t *testing.T, r rig) {
	name := "oc-test-" + rand.Text()
	for intent, want := range map[project.Filesystem]string{
		project.FilesystemReadOnly:       "/tmp ",
		"":                               "/workspace /tmp ",
		project.FilesystemWorkspaceWrite: "/workspace /tmp ",
		project.FilesystemFull:           "/workspace /tmp / /etc ",
	} {
		b := r.open(t, project.Hands{Filesystem: intent})
		got := b.try(fmt.Sprintf("for d in /workspace /tmp / /etc; do touch $d/%s && printf '%%s ' $d; done; touch /usr/%[1]s", name))
		if got.Stdout != want || got.Code == 0 && intent != project.FilesystemFull {
			t.Errorf("%q: %+v, want writes to %s", intent, got, want)
		}
		if intent == project.FilesystemReadOnly {
			wantError(t, b.Write(t.Context(), "file", nil), "cannot write file: read-only file system")
		}
		for _, folder := range []string{"/tmp/", "/", "/etc/", "/usr/"} {
			if os.Remove(folder+name) == nil {
				t.Errorf("%q wrote to the host's %s", intent, folder)
			}
		}
		b.Close()
	}
}

func testNetwork(t *testing.T, r rig) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.WriteString(conn, "hello")
			conn.Close()
		}
	}()
	fetch := fmt.Sprintf("cat </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	if got := r.open(t, project.Hands{}).try(fetch); got.Code == 0 {
		t.Errorf("by default, hands reached the host: %+v", got)
	}
	b := r.open(t, project.Hands{Network: new(true)})
	if got := b.sh(fetch); got != "hello" {
		t.Errorf("with a network, hands got %q", got)
	}
	if r.engine != Bubblewrap {
		return // an image brings its own certificates
	}
	for _, file := range []string{"/etc/resolv.conf", "/etc/ssl/certs/ca-certificates.crt"} {
		want, _ := os.ReadFile(file)
		if got, _ := b.read(file); got != string(want) {
			t.Errorf("%s differs from the host's", file)
		}
	}
}

func TestExposed(t *testing.T) {
	private := []string{"/usr/home/me/.oc", "/home/me", "/usr/home/me", "/", "/usr", "/usr2/tmp", "/lib/oc"}
	if diff := cmp.Diff([]string{"/lib/oc", "/usr/home/me"}, exposed(private, systemFolders)); diff != "" {
		t.Error(diff)
	}
}
