package hands

import (
	"bytes"
	"io"
	"strconv"
	"sync"
)

// The agent ends each stream of a job with a mark: markStart, the job's ID,
// and the exit status in three digits.
const (
	markStart    = '\036'
	statusDigits = 3
)

// jobOutput may be read once done is closed.
type jobOutput struct {
	done chan struct{}
	code int
	// marked is false if the script killed the shell that was waiting for it.
	marked bool
}

// copyOutput copies both streams as far as their marks. What follows is from
// background processes, and is read and dropped so that they can go on.
func copyOutput(p *port, id string, j job, abort func(error)) *jobOutput {
	output := &jobOutput{done: make(chan struct{})}
	go func() {
		defer p.close()
		var copied, drained sync.WaitGroup
		copied.Add(1)
		drained.Go(func() {
			copyToMark(&abortingWriter{w: j.stderr, abort: abort}, p.stderr, id)
			copied.Done()
			_, _ = io.Copy(io.Discard, p.stderr) // it is dropped anyway
		})
		output.code, output.marked = copyToMark(&abortingWriter{w: j.stdout, abort: abort}, p.stdout, id)
		copied.Wait()
		close(output.done)
		_, _ = io.Copy(io.Discard, p.stdout) // it is dropped anyway
		drained.Wait()
	}()
	return output
}

// abortingWriter reports its first failure, and drops everything after it.
type abortingWriter struct {
	w     io.Writer
	abort func(error)
}

func (a *abortingWriter) write(p []byte) {
	if len(p) == 0 || a.w == nil {
		return
	}
	if _, err := a.w.Write(p); err != nil {
		a.w = nil
		a.abort(err)
	}
}

// copyToMark passes bytes on as they come, holding back only what may be the
// start of the mark.
func copyToMark(to *abortingWriter, from io.Reader, id string) (code int, marked bool) {
	mark := []byte(string(markStart) + id)
	buffer := make([]byte, 0, 32<<10)
	for {
		n, err := from.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		text, status, found := bytes.Cut(buffer, mark)
		if last := bytes.LastIndexByte(text, markStart); !found && err == nil && last >= 0 && bytes.HasPrefix(mark, text[last:]) {
			text = text[:last]
		}
		to.write(text)
		if len(status) >= statusDigits {
			code, _ = strconv.Atoi(string(status[:statusDigits])) // the agent wrote it
			return code, true
		}
		if err != nil {
			return 0, false
		}
		buffer = append(buffer[:0], buffer[len(text):]...)
	}
}
