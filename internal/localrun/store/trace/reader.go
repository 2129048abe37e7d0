package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/redact"
)

// maxBodyBytes is more than any body that is written, so that damage cannot exhaust memory.
const maxBodyBytes = 1 << 30

var errDamaged = errors.New("it is damaged")

// Reader reads a trace, also while it is being written. With no trace in the folder, it finds no record.
type Reader struct {
	// Reveal has the variables whose values are put back into each body.
	Reveal redact.Set

	dir         string
	file, index *os.File
}

// Read opens the trace in a rig's folder. The caller must Close it.
func Read(dir string) (*Reader, error) {
	r := &Reader{dir: dir}
	var err error
	if r.file, err = os.Open(filepath.Join(dir, fileName)); err == nil {
		r.index, err = os.Open(filepath.Join(dir, indexName))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.Close()
		return nil, fmt.Errorf("opening the trace: %w", err)
	}
	return r, nil
}

// Close releases the files.
func (r *Reader) Close() {
	_, _ = r.file.Close(), r.index.Close() // they were only read, or never opened
}

// Exists is false for a session that has had no writer since format 1.
func (r *Reader) Exists() bool { return r.file != nil }

// Size grows with each record that can be read.
func Size(dir string) int64 {
	info, err := os.Stat(filepath.Join(dir, fileName))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Span is a stretch of the trace.
type Span struct {
	from, to int64
	// request is the offset of the last main request before it, or 0.
	request int64
}

// Whole is all of the trace, with what is yet to be written.
func Whole() Span { return Span{to: math.MaxInt64} }

// Span is a turn, which counts from 1, with what follows it up to the next. It is false for a turn that has no trace.
func (r *Reader) Span(turn int) (Span, bool) {
	start, err := readEntry(r.index, turn)
	if err != nil || start.Offset == 0 {
		return Span{}, false
	}
	span := Span{from: start.Offset, to: math.MaxInt64, request: start.Request}
	for next := (turnStart{}); next.Offset == 0 && err == nil; span.to = cmp.Or(next.Offset, span.to) {
		turn++
		next, err = readEntry(r.index, turn)
	}
	return span, true
}

// Turns is the number of the last turn that has begun.
func (r *Reader) Turns() int {
	info, err := r.index.Stat()
	if err != nil {
		return 0
	}
	return int(info.Size() / entryBytes)
}

// RequestBefore finds the last main request ahead of a span.
func (r *Reader) RequestBefore(span Span) (Record, bool) {
	if span.request > 0 {
		for record, err := range r.Records(Span{from: span.request, to: span.from}) {
			return record, err == nil
		}
	}
	return Record{}, false
}

// Records yields a span's records in order. A last line that is not whole is not there yet. It goes on after a damaged one.
func (r *Reader) Records(span Span) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		if r.file == nil {
			return
		}
		lines := bufio.NewReaderSize(io.NewSectionReader(r.file, span.from, span.to-span.from), 16<<10)
		for offset := span.from; ; {
			piece, err := lines.ReadSlice('\n')
			record, isPart := Record{start: offset}, len(piece) > 0 && piece[0] == partMark
			envelope, _, hasBody := bytes.Cut(piece, []byte("\t"))
			sound := isPart || hasBody && json.Unmarshal(envelope, &record) == nil
			for offset += int64(len(piece)); errors.Is(err, bufio.ErrBufferFull); offset += int64(len(piece)) {
				piece, err = lines.ReadSlice('\n')
			}
			record.body, record.end = record.start+int64(len(envelope))+1, offset
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(record, r.explain(record, err))
				return
			case !sound:
				err = r.explain(record, errDamaged)
			}
			if !isPart && !yield(record, err) {
				return
			}
		}
	}
}

func (r *Reader) explain(record Record, err error) error {
	return problem.New(problem.Local, "reading %s at byte %d: %w", filepath.Join(r.dir, fileName), record.start, err).
		Hint("the events are kept apart from it, and so are the other turns, which --turn picks")
}

// stored is a body as its line has it.
func (r *Reader) stored(record Record) ([]byte, error) {
	size := record.Size()
	if size < 1 || size > maxBodyBytes {
		return nil, errDamaged
	}
	contract.MakeRoom(int(size))
	body := make([]byte, size)
	_, err := r.file.ReadAt(body, record.body)
	return body, err
}

// Body loads a record's JSON.
func (r *Reader) Body(record Record) (contract.Raw, error) {
	body, err := r.stored(record)
	if reference := body; err == nil && body[0] == sharedMark {
		body = nil
		err = r.assemble(reference, func(_ int64, part []byte, isText bool) error {
			if isText {
				body = append(body, part...)
			}
			if len(body) > maxBodyBytes {
				return errDamaged
			}
			return nil
		})
	}
	if err == nil && !isJSON(body) {
		err = errDamaged
	}
	if err != nil {
		return nil, r.explain(record, err)
	}
	return r.Reveal.Unmask(body), nil
}

// Start loads at most so many bytes of the JSON of a record that is no model request.
func (r *Reader) Start(record Record, most int64) ([]byte, error) {
	start := make([]byte, max(0, min(record.Size(), most)))
	if _, err := r.file.ReadAt(start, record.body); err != nil {
		return nil, r.explain(record, err)
	}
	return start, nil
}

func isJSON(data []byte) bool {
	return jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// Decode loads a record's body into a value. Fields that do not fit are left empty.
func (r *Reader) Decode(record Record, into any) error {
	body, err := r.Body(record)
	if err == nil {
		_ = json.Unmarshal(body, into) // it is JSON
	}
	return err
}

// Request loads a model request. One that could not be read when it came is empty.
func (r *Reader) Request(record Record) (wire.Request, error) {
	body, err := r.Body(record)
	request, _ := wire.Parse(record.API, body) // see above
	return request, err
}

// Follow is Records that then waits for more, until ctx ends or the trace is removed.
func (r *Reader) Follow(ctx context.Context, span Span) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		ticker := time.NewTicker(flushDelay)
		defer ticker.Stop()
		for {
			for record, err := range r.Records(span) {
				if span.from = record.end; !yield(record, err) {
					return
				}
			}
			if _, err := os.Stat(filepath.Join(r.dir, fileName)); errors.Is(err, fs.ErrNotExist) {
				return
			}
			select {
			case <-ctx.Done():
				yield(Record{}, ctx.Err())
				return
			case <-ticker.C:
			}
		}
	}
}
