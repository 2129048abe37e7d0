package hands

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

// TestEngines holds every engine to the same behaviour.
func TestEngines(t *testing.T) {
	for _, engine := range []Engine{Bubblewrap, Host, Container} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, engine)
			shared := r.open(t, project.Hands{})
			inBox := func(name string, test func(*testing.T, testBox)) {
				t.Run(name, func(t *testing.T) { test(t, shared.with(t)) })
			}
			onRig := func(name string, test func(*testing.T, rig)) {
				t.Run(name, func(t *testing.T) { test(t, r) })
			}
			inBox("commands", testCommands)
			inBox("clean environment", testCleanEnvironment)
			inBox("large command and output", testLarge)
			inBox("parallel calls", testParallel)
			inBox("timeout", testTimeout)
			inBox("cancel", testCancel)
			inBox("failing writer", testFailingWriter)
			inBox("background", testBackground)
			inBox("files", testFiles)
			inBox("file errors", testFileErrors)
			inBox("links to the host", testLinksToHost)
			inBox("shell", testShell)
			onRig("restart and close", testRestartAndClose)
			onRig("caller killed", testCallerKilled)
			if engine == Host {
				return
			}
			inBox("own processes", testOwnProcesses)
			onRig("hidden host", testHiddenHost)
			onRig("filesystem", testFilesystem)
			onRig("network", testNetwork)
		})
	}
}

// TestOrdinaryUser repeats the tests without root, which would hide every
// mistake about permissions.
func TestOrdinaryUser(t *testing.T) {
	testkit.NeedBubblewrap(t)
	dir, err := os.MkdirTemp("/tmp", "hands")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	self, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(dir, "hands.test")
	if err := errors.Join(os.Chmod(dir, 0o755), os.WriteFile(program, self, 0o755)); err != nil {
		t.Fatal(err)
	}
	// No sooner: a child that another test forks during the write holds the file open, and then it cannot be run.
	t.Parallel()
	tests := exec.CommandContext(t.Context(), program, "-test.run", "TestEngines/(bwrap|host)|TestCopyIn|TestRemoveAll")
	tests.Dir, tests.Env = "/", []string{"PATH=" + os.Getenv("PATH"), "OC_TEST_ALL=" + os.Getenv("OC_TEST_ALL")}
	if os.Getuid() == 0 {
		const nobody = 65534
		tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if output, err := tests.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// callerOrders make the test binary play an oc that leaves a command running.
type callerOrders struct {
	Request                     Request
	Workspace, Scratch, Command string
}

func TestMain(m *testing.M) {
	if orders := os.Getenv("HANDS_TEST_CALLER"); orders != "" {
		fmt.Fprintln(os.Stderr, playCaller(orders))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func playCaller(text string) error {
	var orders callerOrders
	if err := json.Unmarshal([]byte(text), &orders); err != nil {
		return err
	}
	plan, err := Choose(context.Background(), orders.Request)
	if err != nil {
		return err
	}
	_, err = plan.Open(orders.Workspace, orders.Scratch).Exec(context.Background(), orders.Command, patience, os.Stdout, os.Stdout)
	return err
}

func testCallerKilled(t *testing.T, r rig) {
	sleep := newSleeper()
	orders, err := json.Marshal(callerOrders{
		Request: Request{Engine: r.engine, Environ: r.environ}, Workspace: t.TempDir(), Scratch: t.TempDir(),
		Command: fmt.Sprintf("[[ -e /dev/fd/7 ]] && echo leaked; echo started; set -m; %s & %[1]s", sleep),
	})
	if err != nil {
		t.Fatal(err)
	}
	inherited, err := os.Open(r.home)
	if err != nil {
		t.Fatal(err)
	}
	defer inherited.Close()
	caller := exec.CommandContext(t.Context(), os.Args[0])
	caller.Env, caller.Stderr = []string{"HANDS_TEST_CALLER=" + string(orders)}, os.Stderr
	caller.ExtraFiles = []*os.File{4: inherited}
	stdout, _ := caller.StdoutPipe()
	if err := caller.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "started\n" {
		t.Errorf("the command said %q", line)
	}
	sleep.await(t, 2)
	before := r.containers(t)
	_ = caller.Process.Kill()
	_ = caller.Wait()
	sleep.await(t, 0)
	if r.engine == Container {
		eventually(t, "the container is removed", func() bool { return r.containers(t) == before-1 })
	}
}

func testRestartAndClose(t *testing.T, r rig) {
	before := r.containers(t)
	b := r.open(t, project.Hands{})
	b.sh("echo kept > file")
	b.current.kill()
	<-b.current.life.Done()
	if got := b.sh("cat file"); got != "kept\n" {
		t.Errorf("after a restart the file holds %q", got)
	}

	sleep := newSleeper()
	b.sh(string(sleep) + " &")
	failure := make(chan error)
	go func() {
		_, err := b.Exec(t.Context(), string(sleep), patience, io.Discard, io.Discard)
		failure <- err
	}()
	sleep.await(t, 2)
	b.Close()
	if err := <-failure; !errors.Is(err, ErrClosed) {
		t.Errorf("the running call got %v", err)
	}
	if _, err := b.read("file"); !errors.Is(err, ErrClosed) {
		t.Errorf("a later call got %v", err)
	}
	sleep.await(t, 0)
	if left := r.containers(t) - before; left != 0 {
		t.Errorf("%d containers are left", left)
	}
}

func (r rig) containers(t *testing.T) int {
	t.Helper()
	if r.engine != Container {
		return 0
	}
	list, err := container{program: "podman", environ: r.environ}.ask(t.Context(), "ps", "--all", "--quiet")
	if err != nil {
		t.Fatal(err)
	}
	return len(strings.Fields(string(list)))
}
