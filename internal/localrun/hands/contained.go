package hands

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/proc"
)

// relayScript joins a call's FIFOs to the streams of an exec, since a FIFO does
// not reach out of a virtual machine. A first mark on stderr says that the
// FIFOs exist, and sets the engine's own warnings apart.
const relayScript = `cd "$1" && mkfifo "$2".{in,out,err} || exit
printf '\036%s000' "$2" >&2
[[ $3 == true ]] && { cat <&0 >"$2.in" 2>/dev/null & }
cat "$2.out" & out=$!
cat "$2.err" >&2
wait $out
rm -f "$2".*`

// contained is an agent in a container.
type contained struct {
	engine container
	name   string
	stdio  duplex
	log    proc.Tail
	// abandon kills the engine's clients: the one that runs the container, and the relays.
	clients context.Context
	abandon context.CancelFunc
	exited  chan struct{}
}

func (c container) launch(workspace, _ string) (instance, error) {
	ours, theirs, err := newDuplex()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	agent := &contained{engine: c, name: "oc-hands-" + strings.ToLower(rand.Text()[:12]), stdio: ours, exited: make(chan struct{})}
	agent.clients, agent.abandon = context.WithCancel(context.Background())
	run := c.command(agent.clients, c.runArgs(agent.name, workspace)...)
	run.Stdin, run.Stdout, run.Stderr = theirs.in, theirs.out, &agent.log
	if err := run.Start(); err != nil {
		agent.abandon()
		ours.close()
		return nil, err
	}
	go func() {
		_ = run.Wait() // kill quotes its stderr
		close(agent.exited)
	}()
	return agent, nil
}

func (c *contained) control() io.ReadWriter { return c.stdio }

func (c *contained) view() view { return mounted{} }

func (c *contained) kill() string {
	proc.ClosePipes(c.stdio.out)
	select {
	case <-c.exited:
	case <-time.After(stopLimit):
		_, _ = c.engine.ask(context.Background(), "kill", c.name)          // rm comes next
		_, _ = c.engine.ask(context.Background(), "rm", "--force", c.name) // an engine that refuses this cannot be made to
	}
	c.abandon()
	<-c.exited
	c.stdio.close()
	return c.log.Quote(logLines)
}

func (c *contained) connect(ctx context.Context, id string, withInput bool) (*port, error) {
	life, cancel := context.WithCancel(c.clients)
	defer context.AfterFunc(ctx, cancel)()
	relay := c.engine.command(life, "exec", fmt.Sprintf("--interactive=%t", withInput), c.name,
		"bash", "--norc", "-c", relayScript, "oc-relay", sandboxPipes, id, fmt.Sprint(withInput))
	stdin, inErr := relay.StdinPipe()
	stdout, outErr := relay.StdoutPipe()
	stderr, errErr := relay.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr, relay.Start()); err != nil {
		cancel()
		return nil, err
	}
	p := &port{stdin: stdin, stdout: stdout, stderr: stderr, opened: func() {}, close: sync.OnceFunc(func() {
		_ = relay.Wait() // the job's status comes with its mark
		cancel()
	})}
	var log proc.Tail
	if _, ready := copyToMark(&abortingWriter{w: &log}, stderr, id); !ready {
		p.close()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot run a command in %s, which needs bash and the basic Unix tools%s", c.engine.image, log.Quote(logLines)))
	}
	return p, nil
}
