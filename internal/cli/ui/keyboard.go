package ui

import (
	"errors"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// keyboard holds the terminal's input from the first prompt until it is released.
type keyboard struct {
	ui *UI
	fd int

	mu sync.Mutex
	// found is the mode to go back to, or nil if the terminal is in it.
	found *unix.Termios
}

func (k *keyboard) makeRaw() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.found == nil {
		found, err := unix.IoctlGetTermios(k.fd, getTermios)
		if err != nil {
			return err
		}
		k.found = found
		k.markPastes(ansi.SetBracketedPasteMode)
	}
	_, err := term.MakeRaw(k.fd)
	return err
}

// queue has keys wait, as they are, for the next prompt, and lets Ctrl-C be a
// signal. In its usual mode, the kernel would cut a line at 4,095 bytes.
func (k *keyboard) queue() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.found == nil {
		return nil
	}
	mode := *k.found
	mode.Lflag &^= unix.ICANON | unix.ECHO | unix.IEXTEN
	mode.Iflag &^= unix.ICRNL
	return unix.IoctlSetTermios(k.fd, setTermios, &mode)
}

func (k *keyboard) release() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.found == nil {
		return nil
	}
	err := unix.IoctlSetTermios(k.fd, setTermios, k.found)
	k.found = nil
	k.markPastes(ansi.ResetBracketedPasteMode)
	if errors.Is(err, unix.EIO) {
		return nil // the terminal has hung up
	}
	return err
}

func (k *keyboard) markPastes(mode string) {
	if !k.ui.dumb {
		paint(k.ui.Err, mode)
	}
}
