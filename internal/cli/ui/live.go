package ui

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Live keeps a few lines at the bottom of the terminal up to date, below
// whatever else is printed, until stop is called. Ten times a second it calls
// render, with the spinner's current frame. Without a terminal it does nothing.
func (u *UI) Live(render func(spinner string) []string) (stop func()) {
	if !u.Animated() {
		return func() {}
	}
	frames, frame := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), 0
	stopAnimation := every(100*time.Millisecond, func() {
		u.setLive(render(u.ErrStyle.Accent(string(frames[frame%len(frames)]))))
		frame++
	})
	return sync.OnceFunc(func() {
		stopAnimation()
		u.setLive(nil)
	})
}

// Periodically stands in for Live where there is no terminal, as in CI: it says how far a long job is, four times a minute.
func (u *UI) Periodically(progress func() string) (stop func()) {
	if u.Animated() {
		return func() {}
	}
	return every(15*time.Second, func() { u.Progressf("%s", progress()) })
}

func (u *UI) setLive(lines []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.live.erase(u.Err)
	u.live.lines = lines
	u.live.draw(u.Err)
}

// liveArea is the part of the screen that gets redrawn.
type liveArea struct {
	lines []string
	drawn string
}

func (a *liveArea) erase(w io.Writer) {
	if a.drawn != "" {
		width, _ := screenSize(w)
		paint(w, eraseRows(a.drawn, width))
		a.drawn = ""
	}
}

// draw cuts the lines to the screen, since what wraps or scrolls away cannot be erased.
func (a *liveArea) draw(w io.Writer) {
	if len(a.lines) == 0 {
		return
	}
	width, height := screenSize(w)
	var fitted []string
	for _, line := range a.lines[max(0, len(a.lines)-height+1):] {
		fitted = append(fitted, ansi.Truncate(strings.NewReplacer("\n", " ", "\t", " ").Replace(line), width-1, "…"))
	}
	a.drawn = strings.Join(fitted, "\n")
	paint(w, unwrapped(a.drawn))
}
