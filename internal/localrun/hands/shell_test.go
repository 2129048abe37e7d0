package hands

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/testkit"
)

func testShell(t *testing.T, b testBox) {
	testkit.Need(t, "script")
	user, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer user.Close()
	defer terminal.Close()
	var screen proc.Tail
	go func() { _, _ = io.Copy(&screen, user) }()
	defer func() { t.Logf("the screen:%q", screen.Lines(30)) }()
	enter := func(keys, want string) {
		t.Helper()
		_, _ = user.WriteString(keys)
		eventually(t, "the screen shows "+want, func() bool { return strings.Contains(screen.Quote(100), want) })
	}
	resize := func(rows, columns uint16) {
		if err := pty.Setsize(user, &pty.Winsize{Rows: rows, Cols: columns}); err != nil {
			t.Fatal(err)
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGWINCH)
	}

	b.sh(`echo same-box >"$TMPDIR/note"`)
	resize(30, 90)
	ctx, cancel := context.WithCancel(t.Context())
	var shell errgroup.Group
	shell.Go(func() error { return b.Shell(ctx, terminal) })
	defer shell.Wait() // before the terminal closes, when the test fails
	defer cancel()
	enter("", "hands:")
	enter("cat \"$TMPDIR/note\"\r", "same-box")
	enter("stty size\r", "30 90")
	// Before each prompt, bash reads the size and writes it back, which can undo a resize. So it comes during a command.
	// stty sets the rows, and only then the columns. The quotes and the ? keep the wanted texts out of the echo.
	enter("echo run''ning; until [[ $(stty size) == 20?60 ]]; do sleep 0.05; done; stty size\r", "running")
	resize(20, 60)
	enter("", "20 60")
	sleep := newSleeper()
	enter(string(sleep)+"\r", "")
	sleep.await(t, 1)
	enter("\x03", "^C")
	sleep.await(t, 0)
	enter("exit\r", "")
	if err := shell.Wait(); err != nil {
		t.Fatal(err)
	}

	// Only a terminal that is back in line mode turns CR into LF.
	enter("mine\r", "")
	if line, err := bufio.NewReader(terminal).ReadString('\n'); line != "mine\n" {
		t.Errorf("after the shell, the caller read %q, %v", line, err)
	}
}
