package contract

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxLineBytes caps one line of the step stream, without its line feed.
const MaxLineBytes = 64 << 20

// LineTooLongError reports a line of more than MaxLineBytes.
type LineTooLongError struct{ Number int }

func (e *LineTooLongError) Error() string {
	return fmt.Sprintf("line %d of the step stream is longer than %d MB", e.Number, MaxLineBytes>>20)
}

// EncodingError reports a stream that says it is not plain UTF-8.
type EncodingError struct{ Encoding string }

func (e *EncodingError) Error() string {
	return fmt.Sprintf("the step stream has the encoding %.50q, which the request did not ask for", e.Encoding)
}

// CheckEncoding takes the header of a turn's response.
func CheckEncoding(header http.Header) error {
	if encoding := header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return &EncodingError{encoding}
	}
	// Other charsets are often a server's default, on a body that is UTF-8 all the same.
	_, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")) // one that cannot be read names none
	if charset := strings.ToLower(parameters["charset"]); strings.HasPrefix(charset, "utf-16") || strings.HasPrefix(charset, "utf-32") {
		return &EncodingError{charset}
	}
	return nil
}

// Line is a line of the step stream that is not blank.
type Line struct {
	Number int // counts from 1, blank lines included
	Text   []byte
}

// StreamReader splits a turn's response into lines. Only LF ends a line:
// JSON strings may hold U+2028 and its kin unescaped.
type StreamReader struct {
	source *bufio.Reader
	number int
}

// NewStreamReader reads the step stream in r.
func NewStreamReader(r io.Reader) *StreamReader {
	return &StreamReader{source: bufio.NewReaderSize(r, 64<<10)}
}

// Next returns the next line, which the caller may keep, or io.EOF. The last
// line needs no line feed, but one cut short by a read error is dropped.
func (r *StreamReader) Next() (Line, error) {
	for {
		r.number++
		text, err := r.readLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return Line{}, err
		}
		if text = bytes.Trim(text, " \t\r\n"); len(text) > 0 {
			return Line{Number: r.number, Text: text}, nil
		}
		if err != nil {
			return Line{}, err
		}
	}
}

// readLine gathers pieces rather than growing one buffer, so that refusing a
// line costs no more memory than the cap. A whole piece divides LargeBytes.
func (r *StreamReader) readLine() ([]byte, error) {
	var pieces [][]byte
	size := 0
	for {
		piece, err := r.source.ReadSlice('\n')
		size += len(bytes.TrimSuffix(piece, []byte("\n")))
		if size > MaxLineBytes {
			return nil, &LineTooLongError{Number: r.number}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(pieces, piece), nil), err
		}
		if pieces = append(pieces, bytes.Clone(piece)); size == LargeBytes {
			MakeRoom(size)
		}
	}
}

// KindDone is the kind of the line that ends a stream.
const KindDone = "done"

// The reasons that a done line may give.
const (
	ReasonQuiescent     = "quiescent"
	ReasonAwaitingInput = "awaiting_input"
	ReasonError         = "error"
)

// Step is a parsed line: a native SDK event, or the closing done. Its Raw fields are parts of the line.
type Step struct {
	Seq    Raw    `json:"seq"`
	Kind   string `json:"kind"`
	Msg    Raw    `json:"msg"`
	Reason string `json:"reason"`
	Error  Raw    `json:"error"`

	// Type is msg.type. The platform's translators go by it, and not by Kind.
	Type string `json:"-"`
}

// Step parses the line. It fails only if the line is not a JSON object; a
// field of the wrong type is left empty.
func (l Line) Step() (Step, error) {
	var step Step
	if l.Text[0] != '{' || Decode(l.Text, &step) != nil {
		return Step{}, fmt.Errorf("line %d of the step stream is not a JSON object", l.Number)
	}
	var msg struct {
		Type string `json:"type"`
	}
	_ = Decode(step.Msg, &msg) // it can only be missing
	step.Type = msg.Type
	return step, nil
}

// Failure returns the type and the start of the message of a done line's error.
// The contract leaves its shape open, so a bare string counts as the message.
func (s Step) Failure() (kind, message string) {
	var detail struct {
		Type    string `json:"type"`
		Message Raw    `json:"message"`
	}
	if Decode(s.Error, &detail) != nil || s.Error[0] != '{' {
		detail.Message = s.Error
	}
	switch jsontext.Value(detail.Message).Kind() {
	case 0, 'n':
		return detail.Type, ""
	case '"':
		return detail.Type, textOf(detail.Message).Start()
	}
	return detail.Type, string(s.Error[:pieceSize(s.Error)])
}
