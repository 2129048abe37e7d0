package trace

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/oc-runtime/oc/internal/redact"
)

const (
	// maxTurnBytes bounds all records of a turn, with those that come before the next.
	maxTurnBytes = 2 << 30
	// flushDelay is how long a step or a line of the log may wait in memory.
	flushDelay = 50 * time.Millisecond
	// timeLayout has a fixed width, since offsets choose where lists are cut, and so the trace's size.
	timeLayout = "2006-01-02T15:04:05.000000Z07:00"
)

// ErrFull means that a turn's trace has reached its limit.
var ErrFull = fmt.Errorf("%d GB of trace", maxTurnBytes>>30)

// Writer adds to a trace, from any goroutine. It masks each record before it is written.
type Writer struct {
	options     Options
	file, index *os.File
	// opened starts the clock, which is monotonic.
	opened  time.Time
	flusher *time.Timer

	mu      sync.Mutex
	out     *bufio.Writer
	secrets redact.Set
	parts   knownParts
	scratch []byte
	// size counts what is in out too. turnStart and lastRequest are offsets.
	size, turnStart, lastRequest int64
	seq                          int64
	scope                        Scope
	// open holds the model requests that have no reply yet, by their call's ID.
	open map[string]Scope
	// stepBytes and logBytes count what the turn has been offered, and logLine is a line that has not ended.
	stepBytes, logBytes int64
	logLine             []byte
	flushDue, closed    bool
	// err is the file's first failure. lost is a failure that OnFailure has yet to hear of.
	err, lost error
}

// change runs work under the lock, and then reports what it lost.
func (w *Writer) change(work func()) {
	w.mu.Lock()
	work()
	lost := w.lost
	w.lost = nil
	w.mu.Unlock()
	if lost != nil && w.options.OnFailure != nil {
		w.options.OnFailure(lost)
	}
}

// Mask gives the secrets to hide from now on.
func (w *Writer) Mask(secrets redact.Set) { w.change(func() { w.secrets = secrets }) }

// Flush lets readers see every record, and returns the file's first failure.
func (w *Writer) Flush() (err error) {
	w.change(func() {
		w.flush()
		err = w.err
	})
	return err
}

func (w *Writer) flush() {
	w.flushDue = false
	w.fail(w.out.Flush())
}

func (w *Writer) fail(err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("writing the trace: %w", err)
		w.lost = w.err
	}
}

func (w *Writer) write(data []byte) {
	w.size += int64(len(data))
	_, err := w.out.Write(data)
	w.fail(err)
}

// add writes a record whose body is JSON, and returns its call's ID: a new one for a request.
func (w *Writer) add(record Record, body []byte) (callID string) {
	if w.size-w.turnStart > maxTurnBytes {
		w.lost = ErrFull
	}
	if w.closed || w.err != nil || w.lost != nil {
		return ""
	}
	if bytes.IndexByte(body, '\n') >= 0 || bytes.IndexByte(body, '\r') >= 0 { // in JSON, only as space between values
		body = bytes.ReplaceAll(bytes.ReplaceAll(body, []byte("\n"), nil), []byte("\r"), nil)
	}
	w.seq++
	if record.Seq = w.seq; record.Type == TypeModelRequest || record.Type == TypeToolRequest {
		record.CallID = "call_" + strconv.FormatInt(w.seq, 10)
	}
	if record.Type == TypeModelRequest {
		reference := w.parts.share(w.secrets.JSON(body), w.writePart)
		if !record.Side {
			w.lastRequest = w.size
		}
		w.writeEnvelope(record)
		w.write(reference)
	} else {
		w.writeEnvelope(record)
		w.secrets.EmitJSON(body, w.write)
	}
	w.write([]byte("\n"))
	if record.Type != TypeStep && record.Type != TypeLog {
		w.flush()
	} else if !w.flushDue {
		w.flushDue = true
		w.flusher.Reset(flushDelay)
	}
	return record.CallID
}

func (w *Writer) writePart(part []byte) (offset int64) {
	offset = w.size
	w.scratch = append(append(append(w.scratch[:0], partMark), part...), '\n')
	w.write(w.scratch)
	return offset
}

// writeEnvelope does without an encoder, which would take most of a step's time. Its texts are oc's own.
func (w *Writer) writeEnvelope(r Record) {
	line := strconv.AppendInt(append(w.scratch[:0], `{"seq":`...), r.Seq, 10)
	line = w.opened.Add(time.Since(w.opened)).UTC().AppendFormat(append(line, `,"ts":"`...), timeLayout)
	line = append(append(line, `","turn_id":"`...), r.TurnID...)
	line = strconv.AppendInt(append(line, `","turn":`...), int64(r.Turn), 10)
	line = strconv.AppendInt(append(line, `,"attempt":`...), int64(r.Attempt), 10)
	line = append(append(line, `,"type":"`...), r.Type...)
	if line = append(line, '"'); r.CallID != "" {
		line = fmt.Appendf(line, `,"call_id":%q`, r.CallID)
	}
	if r.Type == TypeModelRequest {
		line = fmt.Appendf(line, `,"api":%q,"side":%t`, r.API, r.Side)
	}
	line = append(line, "}\t"...)
	w.write(line)
	w.scratch = line
}
