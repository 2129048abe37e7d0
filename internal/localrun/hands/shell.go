package hands

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/muesli/cancelreader"
	"golang.org/x/term"

	"github.com/oc-runtime/oc/internal/problem"
)

// script(1) makes the shell's terminal inside the sandbox, so only bytes cross
// over and nothing inside holds the user's own. The file $OC_TTY keeps its name.
const (
	shellScript = `type script &>/dev/null || exit 127
export OC_TTY=$TMPDIR/.%s TERM=xterm-256color SHELL=$BASH BASH_SILENCE_DEPRECATION_WARNING=1
start='tty >"$OC_TTY"; stty %s; PS1="hands:\W\\$ " exec bash --norc -i'
if [[ $OSTYPE == darwin* ]]; then script -q /dev/null bash -c "$start"; else script -qc "$start" /dev/null; fi
rm -f "$OC_TTY"
exit 0`
	resizeScript = `stty %[2]s <"$(<"$TMPDIR/.%[1]s")"`

	exitNotFound = 127
)

// Shell runs an interactive shell in the sandbox until the user leaves it. The
// terminal must be open for reading and writing.
func (b *Box) Shell(ctx context.Context, terminal *os.File) (err error) {
	s, err := b.running(ctx)
	if err != nil {
		return err
	}
	fd := int(terminal.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return fmt.Errorf("a shell needs a terminal: %w", err)
	}
	defer func() { err = errors.Join(err, term.Restore(fd, before)) }()
	keys, err := cancelreader.NewReader(terminal)
	if err != nil {
		return err
	}
	defer keys.Close() // it only reads

	name := "oc-tty-" + rand.Text()
	typed, typing := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	helpers.Go(func() { s.followSize(ctx, fd, name) })
	helpers.Go(func() {
		_, _ = io.Copy(typing, keys) // it ends by being cancelled
		typing.Close()
	})
	code, err := s.run(ctx, nil, job{script: fmt.Sprintf(shellScript, name, sttySize(fd)), stdin: typed, stdout: terminal, stderr: terminal})
	cancel()
	keys.Cancel() // the next key is the caller's
	typed.Close()
	helpers.Wait()
	if code == exitNotFound {
		return problem.New(problem.Local, "a shell in hands needs the program script, which the sandbox lacks").
			Hint("Install util-linux's script on this machine, or in hands.image if you use one.")
	}
	return err
}

func (s *sandbox) followSize(ctx context.Context, fd int, name string) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		select {
		case <-ctx.Done():
			return
		case <-resized:
			_, _ = s.runFor(ctx, stopLimit, job{script: fmt.Sprintf(resizeScript, name, sttySize(fd))}) // the shell then keeps its old size
		}
	}
}

func sttySize(fd int) string {
	columns, rows, _ := term.GetSize(fd) // a size of 0 is how a terminal says that it has none
	return fmt.Sprintf("rows %d cols %d", rows, columns)
}
