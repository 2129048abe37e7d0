package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"unicode/utf8"
)

// Lines gives a stream's lines as they arrive. Like ReadLoose, it leaves in bytes that are not UTF-8.
type Lines struct {
	// Number is that of the line that Next last returned.
	Number int

	name    string
	source  io.Reader
	limit   int
	scanner *bufio.Scanner
	sawLF   bool
}

// NewLines reads lines of up to limit bytes. Errors call the stream by the given name.
func NewLines(name string, r io.Reader, limit int) *Lines {
	return &Lines{name: name, source: r, limit: limit}
}

// Next returns io.EOF after the last line, and bufio.ErrTooLong for one past the limit.
func (l *Lines) Next() (string, error) {
	if l.scanner == nil {
		source := bufio.NewReader(l.source)
		first, err := source.Peek(1)
		if err != nil {
			return "", err
		}
		// The decoder waits for three bytes, which would hold back a first line such as "y".
		if l.scanner = bufio.NewScanner(source); first[0] >= utf8.RuneSelf {
			l.scanner = bufio.NewScanner(decode(source))
		}
		l.scanner.Buffer(nil, l.limit)
		l.scanner.Split(l.split)
	}
	// After a failed read, the scanner would pass off the start of a line as a whole one.
	if !l.scanner.Scan() || l.scanner.Err() != nil {
		return "", cmp.Or(l.scanner.Err(), io.EOF)
	}
	l.Number++
	line := l.scanner.Text()
	return line, checkNoNUL(l.name, l.Number, line)
}

// split takes a bare CR for a line end only in a stream that has no LF. In any other it is content.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	l.sawLF = l.sawLF || bytes.IndexByte(data, '\n') >= 0
	if at := bytes.IndexByte(data, '\r'); at >= 0 && atEOF && !l.sawLF {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEOF)
}
