// Package textfile turns what people save or pipe in into text: UTF-8, or
// UTF-16 with a byte-order mark, with any system's line ends.
package textfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/oc-runtime/oc/internal/problem"
)

const saveAsUTF8 = "save it as UTF-8; in PowerShell, with Set-Content -Encoding utf8"

// Read returns a file of at most limit bytes as UTF-8, with "\n" for each line end.
func Read(path string, limit int64) (string, error) {
	text, err := ReadLoose(path, limit)
	if err != nil {
		return "", err
	}
	return text, Check(path, 1, text)
}

// ReadLoose is Read, but leaves in bytes that are not UTF-8. It is for formats
// whose own programs pass over them, as in a comment or an author's name.
func ReadLoose(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() // only read from
	text, err := Decode(path, file, limit)
	return withLF(text), err
}

// Parse is Read for the content of a file that has been read as bytes.
func Parse(name, content string) (string, error) {
	text, err := Decode(name, strings.NewReader(content), int64(len(content)))
	return withLF(text), cmp.Or(err, Check(name, 1, text))
}

// Start reads the first bytes of a file, which may end inside a character, for showing. It fails only for what is binary.
func Start(content []byte) (string, error) {
	text, err := io.ReadAll(decode(bytes.NewReader(content)))
	return withLF(string(text)), cmp.Or(err, checkNoNUL("the file", 1, string(text)))
}

// Decode is ReadLoose for a stream whose line ends are part of its content.
// Errors call it by the given name, and quote none of it.
func Decode(name string, r io.Reader, limit int64) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(raw)) > limit {
		return "", problem.New(problem.Local, "%s is larger than the limit of %s", name, size(limit)).
			Hint("check that this is the right file, and move bulky content out of it")
	}
	var decoded strings.Builder
	decoded.Grow(len(raw))
	if _, err := io.Copy(&decoded, decode(bytes.NewReader(raw))); err != nil {
		return "", err
	}
	text := decoded.String()
	// The decoder reports no damage: it writes U+FFFD, and reads a line that a Unix shell appended as Chinese.
	little, big := bytes.HasPrefix(raw, []byte("\xff\xfe")), bytes.HasPrefix(raw, []byte("\xfe\xff"))
	if (little || big) && strings.Contains(text, "\uFFFD") || little && bytes.HasSuffix(raw, []byte("\n")) {
		return "", problem.New(problem.Local, "%s starts as UTF-16, but is cut short or goes on in another encoding", name).
			Hint("correct its last lines, and " + saveAsUTF8)
	}
	// Some programs end a certificate that they export with a NUL.
	return text, checkNoNUL(name, 1, strings.TrimSuffix(text, "\x00"))
}

func decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Check refuses what is not UTF-8 text. line is the number of its first line.
func Check(name string, line int, text string) error {
	if err := checkNoNUL(name, line, text); err != nil || utf8.ValidString(text) {
		return err
	}
	for at, c := range text {
		if c == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD") {
			return problem.New(problem.Local, "%s:%d: the byte 0x%02X is not UTF-8", name, line+lineEnds(text[:at]), text[at]).Hint(saveAsUTF8)
		}
	}
	return nil
}

func checkNoNUL(name string, line int, text string) error {
	before, _, found := strings.Cut(text, "\x00")
	if !found {
		return nil
	}
	return problem.New(problem.Local, "%s:%d: a NUL byte, so this is binary, UTF-32, or UTF-16 with no byte-order mark", name, line+lineEnds(before)).
		Hint(saveAsUTF8)
}

func withLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func lineEnds(text string) int { return strings.Count(withLF(text), "\n") }

func size(limit int64) string {
	if limit < 1<<20 {
		return fmt.Sprintf("%d KB", limit>>10)
	}
	return fmt.Sprintf("%d MB", limit>>20)
}
