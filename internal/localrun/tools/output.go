package tools

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/oc-runtime/oc/internal/redact"
)

const (
	// Of each long stream, the model gets the start and the end.
	headBytes = 24 << 10
	tailBytes = 8 << 10
)

// Shorten cuts text to at most the given number of characters.
func Shorten(text string, characters int) string {
	for offset := range text {
		if characters--; characters < 0 {
			return text[:offset]
		}
	}
	return text
}

// prefix is a writer that keeps only the start of what it is given.
type prefix struct {
	limit  int
	onFull func()
	kept   []byte
	seen   int64
}

func (p *prefix) Write(data []byte) (int, error) {
	p.kept = append(p.kept, data[:min(len(data), p.limit-len(p.kept))]...)
	if p.seen += int64(len(data)); p.cut() && p.onFull != nil {
		p.onFull()
	}
	return len(data), nil
}

func (p *prefix) cut() bool { return p.seen > int64(p.limit) }

func (p *prefix) text() string {
	if p.cut() {
		return validText(withoutSplitEnd(p.kept))
	}
	return validText(p.kept)
}

func validText(data []byte) string { return strings.ToValidUTF8(string(data), "\uFFFD") }

// withoutSplitEnd drops the first bytes of a character whose rest was cut off.
func withoutSplitEnd(data []byte) []byte {
	for start := len(data) - 1; start >= max(0, len(data)-utf8.UTFMax); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			return data[:start]
		}
	}
	return data
}

// withoutSplitStart drops the last bytes of a character whose start was cut off.
func withoutSplitStart(data []byte) []byte {
	for dropped := 0; dropped < utf8.UTFMax-1 && len(data) > 0 && !utf8.RuneStart(data[0]); dropped++ {
		data = data[1:]
	}
	return data
}

// capture takes one of a command's streams: in memory while it is short, and
// then in a file.
type capture struct {
	head prefix
	tail []byte
	last byte
	kept keptFile
	// masked writes to kept. Neither it nor its Close fails.
	masked  io.WriteCloser
	private redact.Set
}

func newCapture(dir string, private redact.Set) *capture {
	c := &capture{head: prefix{limit: headBytes + tailBytes}, kept: keptFile{dir: dir, limit: maxKeptBytes}, private: private}
	c.masked = private.Writer(&c.kept)
	return c
}

func (c *capture) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if c.head.seen+int64(len(data)) > int64(c.head.limit) {
		c.spill()
		_, _ = c.masked.Write(data) // see masked
	}
	c.tail = append(c.tail, data[max(0, len(data)-tailBytes):]...)
	c.tail, c.last = c.tail[max(0, len(c.tail)-tailBytes):], data[len(data)-1]
	return c.head.Write(data)
}

// spill moves the stream so far to the file, unless it is there.
func (c *capture) spill() {
	if !c.head.cut() && c.head.seen > 0 {
		_, _ = c.masked.Write(c.head.kept) // see masked
	}
}

// finish returns the file, with all of the stream that fits.
func (c *capture) finish() *keptFile {
	c.spill()
	_ = c.masked.Close() // see masked
	return &c.kept
}

func (c *capture) forModel() string {
	if !c.head.cut() {
		return c.head.text()
	}
	head, tail := withoutSplitEnd(c.private.WholeEnd(c.head.kept[:headBytes])), withoutSplitStart(c.private.WholeStart(c.tail))
	return fmt.Sprintf("%s\n[cut: %d bytes left out]\n%s", validText(head), c.head.seen-int64(len(head)+len(tail)), validText(tail))
}
