package trace

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"
)

// Options configure a Writer.
type Options struct {
	// StepBytes is how much of a turn's steps is kept. Zero is the default.
	StepBytes int64
	// OnLog, if set, gets each line of the brain's log that is kept.
	OnLog func(line string)
	// OnFailure, if set, is told when a record is lost: with ErrFull, or because the file cannot be written.
	OnFailure func(error)
}

// Append opens the trace in a rig's folder to add to it, or makes one. The caller must Close it.
func Append(dir string, options Options) (w *Writer, err error) {
	w = &Writer{options: options, opened: time.Now(), parts: knownParts{recent: map[partKey]int64{}}, open: map[string]Scope{}}
	if w.file, err = os.OpenFile(filepath.Join(dir, fileName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		w.index, err = os.OpenFile(filepath.Join(dir, indexName), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err == nil {
		w.out = bufio.NewWriterSize(w.file, 32<<10)
		err = w.resume(&Reader{dir: dir, file: w.file, index: w.index})
	}
	if err != nil {
		_, _ = w.file.Close(), w.index.Close() // nothing has been added
		return nil, fmt.Errorf("opening the trace: %w", err)
	}
	w.flusher = time.AfterFunc(math.MaxInt64, func() { _ = w.Flush() }) // the failure stays for the next caller
	return w, nil
}

// resume reads the last turn for where to go on, cuts off what a kill left half written, and makes the index agree.
func (w *Writer) resume(r *Reader) error {
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	var last turnStart
	turns := r.Turns()
	for ; turns > 0; turns-- {
		if entry, err := readEntry(w.index, turns); err != nil {
			return err
		} else if entry.Offset > 0 && entry.Offset <= info.Size() { // after a power cut, the index may be ahead
			last = entry
			break
		}
	}
	if err := w.index.Truncate(int64(turns) * entryBytes); err != nil {
		return err
	}
	span := Span{from: last.Offset, to: info.Size(), request: last.Request}
	request, _ := r.RequestBefore(span)
	w.size, w.seq = last.Offset, last.Seq
	for record, err := range r.Records(span) {
		if err != nil && !errors.Is(err, errDamaged) {
			return err
		}
		if err == nil && record.Turn > turns { // or behind
			turns = record.Turn
			if err := writeEntry(w.index, turns, turnStart{Offset: max(w.size, int64(len(header))), Seq: w.seq, Request: request.start}); err != nil {
				return err
			}
		}
		if w.size, w.seq = record.end, max(w.seq, record.Seq); record.IsMainRequest() {
			request = record
		}
	}
	w.lastRequest, w.turnStart = request.start, w.size
	w.learnParts(r, request)
	if err := w.file.Truncate(w.size); err != nil {
		return err
	}
	if w.size == 0 {
		w.write([]byte(header))
	}
	return w.out.Flush()
}

// learnParts lets the next request share with one that an earlier process wrote.
func (w *Writer) learnParts(r *Reader, request Record) {
	if reference, err := r.stored(request); err == nil && reference[0] == sharedMark {
		_ = r.assemble(reference, func(offset int64, part []byte, _ bool) error { // what is damaged is written anew
			w.parts.recent[keyOf(part)] = offset
			return nil
		})
	}
}

// Close writes what is left. Records are dropped from then on.
func (w *Writer) Close() error {
	w.EndTurn()
	w.change(func() {
		w.endLogLine()
		w.closed = true
	})
	w.flusher.Stop()
	return errors.Join(w.Flush(), w.file.Close(), w.index.Close())
}
