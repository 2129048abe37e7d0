// Package ui sets the rules for oc's output: results on stdout, all else on
// stderr, colour and animation only on a terminal, and no control character
// that oc did not write itself.
package ui

import (
	"fmt"
	"io"
	"sync"

	"golang.org/x/term"

	"github.com/oc-runtime/oc/internal/phrase"
)

// Streams are the standard streams of a run.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Options are the user's wishes for output.
type Options struct {
	JSON    bool
	NoColor bool
	// Dumb is for a terminal that understands no escape sequences.
	Dumb bool
}

// UI writes to the user. It is safe for concurrent use.
type UI struct {
	Streams
	// JSON asks for results as JSON. Stderr then holds only JSON lines too.
	JSON bool
	// OutStyle and ErrStyle colour text for the stream of that name.
	OutStyle, ErrStyle Palette

	dumb bool
	mu   sync.Mutex
	live liveArea
	// prompt, while a line is being typed, redraws it below what is written.
	prompt io.Writer
}

// New returns a UI on the streams.
func New(streams Streams, options Options) *UI {
	color := !options.NoColor && !options.Dumb && !options.JSON
	return &UI{
		Streams:  streams,
		JSON:     options.JSON,
		OutStyle: newPalette(color && isTerminal(streams.Out)),
		ErrStyle: newPalette(color && isTerminal(streams.Err)),
		dumb:     options.Dumb,
	}
}

// Interactive reports whether a person is there to be prompted.
func (u *UI) Interactive() bool { return isTerminal(u.In) && isTerminal(u.Err) }

// Animated reports whether stderr can be redrawn in place.
func (u *UI) Animated() bool { return isTerminal(u.Err) && !u.dumb && !u.JSON }

// Width is the number of columns on stdout, or 0 if that is not a terminal.
func (u *UI) Width() int {
	width, _ := size(u.Out)
	return width
}

// Println writes a line of result. The caller has made foreign text Safe.
func (u *UI) Println(line string) { u.write(u.Out, line+"\n") }

// Eprintln writes a line to stderr, unless that is reserved for JSON. The
// caller has made foreign text Safe.
func (u *UI) Eprintln(line string) {
	if !u.JSON {
		u.write(u.Err, line+"\n")
	}
}

// Progressf says what oc is doing. Under --json it says nothing.
func (u *UI) Progressf(format string, args ...any) {
	u.eprintProse(u.ErrStyle.Faint(fmt.Sprintf(format, args...)))
}

// eprintProse breaks lines between words only, so that an ID or a path stays whole.
func (u *UI) eprintProse(text string) {
	width, _ := size(u.Err)
	u.Eprintln(WrapWords(text, width))
}

// Noticef says something that the user should know in any mode.
func (u *UI) Noticef(format string, args ...any) {
	if u.JSON {
		_ = u.writeJSON(u.Err, map[string]string{"notice": fmt.Sprintf(format, args...)}) // strings always encode
	}
	u.Progressf(format, args...)
}

// Log shows a line of the brain's log.
func (u *UI) Log(line string) {
	if u.JSON {
		_ = u.writeJSON(u.Err, map[string]string{"log": line}) // strings always encode
	}
	u.Eprintln(u.ErrStyle.Faint("log │ " + line))
}

// Warnf says that something looks wrong.
func (u *UI) Warnf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if u.JSON {
		_ = u.writeJSON(u.Err, map[string]string{"warning": text}) // strings always encode
	}
	u.eprintProse(u.ErrStyle.Warn("warning:") + " " + phrase.Safe(text))
}

// Error reports a failure, with the next step if there is one.
func (u *UI) Error(message, hint string, exitCode int) {
	if u.JSON {
		_ = u.writeJSON(u.Err, struct { // strings always encode
			Error string `json:"error"`
			Code  int    `json:"code"`
			Hint  string `json:"hint,omitempty"`
		}{message, exitCode, hint})
	}
	u.eprintProse(u.ErrStyle.Bad("error:") + " " + phrase.Safe(message))
	if hint != "" {
		u.eprintProse(u.ErrStyle.Accent("hint:") + " " + phrase.Safe(hint))
	}
}

func (u *UI) write(w io.Writer, text string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.prompt != nil && isTerminal(w) {
		w = u.prompt
	}
	u.live.erase(u.Err)
	_, _ = io.WriteString(w, text) // Stdout remembers its failure, and stderr has nowhere to report one
	u.live.draw(u.Err)
}

func isTerminal(stream any) bool {
	file, ok := fileOf(stream)
	return ok && term.IsTerminal(int(file.Fd()))
}

func size(stream any) (width, height int) {
	if file, ok := fileOf(stream); ok {
		width, height, _ = term.GetSize(int(file.Fd())) // what is no terminal has no size
	}
	return max(width, 0), max(height, 0)
}
