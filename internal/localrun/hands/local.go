package hands

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/oc-runtime/oc/internal/proc"
)

// systemPath is the PATH of hands, outside a container.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// cleanEnviron is all that commands find in their environment, besides PATH.
func cleanEnviron(temp string) []string {
	return []string{"HOME=" + temp, "TMPDIR=" + temp, "LANG=C.UTF-8", "TERM=dumb"}
}

// local is an agent on oc's own kernel, so that oc can open its FIFOs directly.
type local struct {
	process *proc.Process
	stdio   duplex
	log     proc.Tail
	pipes   string
	paths   view
}

// startLocal runs the agent, which must see the folder pipes.
func startLocal(argv, env []string, pipes string, paths view) (*local, error) {
	if err := os.MkdirAll(pipes, 0o700); err != nil {
		return nil, err
	}
	ours, theirs, err := newDuplex()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	l := &local{stdio: ours, pipes: pipes, paths: paths}
	l.process, err = proc.Start(proc.Spec{Argv: argv, Dir: "/", Env: env, Stdin: theirs.in, Stdout: theirs.out, Stderr: &l.log})
	if err != nil {
		ours.close()
		return nil, err
	}
	return l, nil
}

func (l *local) control() io.ReadWriter { return l.stdio }

func (l *local) view() view { return l.paths }

func (l *local) kill() string {
	l.process.Kill()
	l.stdio.close()
	l.paths.release()
	return l.log.Quote(logLines)
}

func (l *local) connect(_ context.Context, id string, withInput bool) (*port, error) {
	var ends, standIns []*os.File
	var failure error
	open := func(suffix string, flag int) *os.File {
		end, standIn, err := openFIFO(filepath.Join(l.pipes, id+suffix), flag)
		if err != nil {
			failure = err
			return nil
		}
		ends, standIns = append(ends, end), append(standIns, standIn)
		return end
	}
	p := &port{stdout: open(".out", os.O_RDONLY), stderr: open(".err", os.O_RDONLY)}
	if withInput {
		p.stdin = open(".in", os.O_WRONLY)
	}
	p.opened = sync.OnceFunc(func() {
		for _, standIn := range standIns {
			proc.ClosePipes(standIn)
			_ = os.Remove(standIn.Name()) // it goes with the scratch folder at the latest
		}
	})
	p.close = func() {
		p.opened()
		for _, end := range ends {
			proc.ClosePipes(end)
		}
	}
	if failure != nil {
		p.close()
		return nil, failure
	}
	return p, nil
}

// openFIFO makes a FIFO and opens one end. Until the agent comes, a stand-in
// holds the other end, or opening would block.
func openFIFO(path string, flag int) (end, standIn *os.File, err error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, nil, &fs.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	if standIn, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, nil, err
	}
	if end, err = os.OpenFile(path, flag, 0); err != nil {
		return nil, nil, errors.Join(err, standIn.Close())
	}
	return end, standIn, nil
}

// duplex is one side of a pair of pipes.
type duplex struct{ in, out *os.File }

func newDuplex() (ours, theirs duplex, err error) {
	if ours.in, theirs.out, err = os.Pipe(); err != nil {
		return duplex{}, duplex{}, err
	}
	if theirs.in, ours.out, err = os.Pipe(); err != nil {
		return duplex{}, duplex{}, errors.Join(err, ours.in.Close(), theirs.out.Close())
	}
	return ours, theirs, nil
}

func (d duplex) Read(p []byte) (int, error) { return d.in.Read(p) }

func (d duplex) Write(p []byte) (int, error) { return d.out.Write(p) }

func (d duplex) close() { proc.ClosePipes(d.in, d.out) }
