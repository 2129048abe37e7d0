package trace

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// The trace is lines that are only ever added. After the header, a line is one of:
//
//	{ENVELOPE}<tab>BODY      a record
//	{ENVELOPE}<tab>*D:OFFSET a record whose body is made of parts: see parts.go
//	+TEXT                    a part
//
// The index has an entry for each turn.
const (
	fileName  = "trace"
	indexName = "trace.index"
	header    = "+oc trace\n"

	partMark   = '+'
	sharedMark = '*'
)

// turnStart is an entry of the index. It is zero for a turn that has no trace.
type turnStart struct {
	// Offset is where the turn's lines begin, and Seq is that of the record before them.
	Offset, Seq int64
	// Request is the offset of the last main request before them, or 0.
	Request int64
}

const entryBytes = 3 * 8

// readEntry returns io.EOF past the last turn. A nil file has none.
func readEntry(index *os.File, turn int) (entry turnStart, err error) {
	if index == nil {
		return entry, io.EOF
	}
	err = binary.Read(io.NewSectionReader(index, int64(turn-1)*entryBytes, entryBytes), binary.LittleEndian, &entry)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return entry, err
}

func writeEntry(index *os.File, turn int, entry turnStart) error {
	return binary.Write(io.NewOffsetWriter(index, int64(turn-1)*entryBytes), binary.LittleEndian, entry)
}
