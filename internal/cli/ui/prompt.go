package ui

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Prompt reads lines from a person, with editing and history. Whatever is
// printed meanwhile appears above the line that is being typed.
type Prompt struct {
	ui      *UI
	history term.History
	words   []string
	input   *patientReader
	mode    *keyboard
	// keys keeps what was typed ahead for the next Read.
	keys    *bufio.Reader
	lastKey string
	pasting bool
	// recalled counts the steps back in the history from draft, the line that was being typed.
	recalled int
	draft    string

	mu sync.Mutex
	// mark starts the line, and is empty between lines.
	mark  string
	line  editLine
	view  lineView
	stale bool
}

// NewPrompt needs an Interactive UI. Tab completes the given words at the start of a line.
func (u *UI) NewPrompt(history term.History, words []string) *Prompt {
	p := &Prompt{ui: u, history: history, words: words, view: lineView{dumb: u.dumb}}
	p.input = &patientReader{file: u.In.(*os.File), onTick: p.refresh}
	p.keys, p.mode = bufio.NewReader(p.input), &keyboard{ui: u, fd: int(p.input.file.Fd())}
	return p
}

// Read returns the next message. Pasted lines, and lines that end in a
// backslash, are part of one message. Ctrl-C and Ctrl-D give io.EOF.
func (p *Prompt) Read(ctx context.Context) (string, error) {
	if err := p.mode.makeRaw(); err != nil {
		return "", err
	}
	p.input.ctx = ctx
	p.attach(writerFunc(p.printAbove))
	message, err := p.readLines()
	p.attach(nil)
	return message, errors.Join(err, p.mode.queue())
}

// Release gives the terminal back as it was found. Until then, what is typed
// between two calls of Read waits for the second. Any goroutine may call it.
func (p *Prompt) Release() error { return p.mode.release() }

func (p *Prompt) attach(output io.Writer) {
	p.ui.mu.Lock()
	defer p.ui.mu.Unlock()
	p.ui.prompt = output
}

func (p *Prompt) readLines() (string, error) {
	var lines []string
	for mark := "› "; ; mark = "  " {
		line, err := p.readLine(p.ui.ErrStyle.Accent(mark))
		if err != nil {
			return "", err
		}
		p.history.Add(line)
		if start, continued := strings.CutSuffix(line, `\`); p.pasting {
			lines = append(lines, line)
		} else if continued {
			lines = append(lines, start)
		} else {
			return strings.Join(append(lines, line), "\n"), nil
		}
	}
}

func (p *Prompt) readLine(mark string) (line string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mark, p.recalled = mark, 0
	for ended := false; !ended && err == nil; {
		p.stale = true
		p.mu.Unlock()
		var key string
		key, err = readKey(p.keys)
		p.mu.Lock()
		if err == nil {
			ended, err = p.press(key)
		}
	}
	if p.pasting && err == nil {
		line = p.line.cut(len(p.line.before)) // what follows the cursor follows the paste
	} else {
		line, p.line = p.line.String(), editLine{}
	}
	// The terminal wraps the finished line, so that it can be copied as one.
	p.measure()
	paint(p.ui.Err, p.view.erase()+mark+visible(line)+"\r\n")
	p.mark = ""
	return line, err
}

func (p *Prompt) press(key string) (endsLine bool, err error) {
	last := p.lastKey
	p.lastKey = key
	switch {
	case key == "\r", key == "\n":
		return last+key != "\r\n", nil
	case key == ansi.BracketedPasteStart, key == ansi.BracketedPasteEnd:
		p.pasting = key == ansi.BracketedPasteStart
	case p.pasting:
		p.line.insert(key)
	case key == ctrl('C'), key == ctrl('D') && p.line.String() == "":
		return true, io.EOF
	case key == ctrl('P'), key == "\x1b[A", key == "\x1bOA":
		p.recall(p.recalled + 1)
	case key == ctrl('N'), key == "\x1b[B", key == "\x1bOB":
		p.recall(p.recalled - 1)
	case key == ctrl('L') && !p.view.dumb:
		paint(p.ui.Err, p.view.erase()+ansi.EraseEntireScreen+ansi.CursorHomePosition)
	case key == "\t":
		if completed := complete(p.line.String(), p.words); completed != p.line.String() {
			p.line = editLine{before: []byte(completed)}
		}
	default:
		p.line.press(key)
	}
	return false, nil
}

func (p *Prompt) recall(steps int) {
	if steps < 0 || steps > p.history.Len() {
		return
	}
	if p.recalled == 0 {
		p.draft = p.line.String()
	}
	text := p.draft
	if steps > 0 {
		text = p.history.At(steps - 1)
	}
	p.recalled, p.line = steps, editLine{before: []byte(text)}
}

// complete extends line as far as all the words that start with it agree.
func complete(line string, words []string) string {
	common := ""
	for _, word := range words {
		if line == "" || !strings.HasPrefix(word, line) {
			continue
		}
		if common == "" {
			common = word
		}
		for !strings.HasPrefix(word, common) {
			common = common[:len(common)-1]
		}
	}
	return max(common, line)
}

// refresh runs while no key waits, so a burst of keys or a paste is drawn once.
func (p *Prompt) refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if resized := p.measure(); resized || p.stale && !p.pasting {
		paint(p.ui.Err, p.redraw(""))
	}
}

func (p *Prompt) printAbove(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.measure()
	if _, err := io.WriteString(p.ui.Err, p.redraw(strings.ReplaceAll(string(text), "\n", "\r\n"))); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (p *Prompt) measure() (resized bool) {
	was := p.view
	p.view.width, p.view.height = screenSize(p.ui.Err)
	return p.view != was
}

func (p *Prompt) redraw(above string) string {
	text := p.view.erase() + above
	if p.stale = false; p.mark != "" {
		text += p.view.draw(p.mark, &p.line)
	}
	return text
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
