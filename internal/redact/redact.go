// Package redact keeps a secret out of text, also when the text comes in pieces.
package redact

import (
	"bytes"
	"io"
	"strings"
)

// Mask stands where the secret was.
const Mask = "[redacted]"

// MinLength is the length of the shortest secret. Local model servers take
// words such as "ollama" for a key, and masking those would garble replies.
const MinLength = 8

// Secret is text to be masked. The zero value masks nothing.
type Secret struct{ text string }

// New returns the Secret for text.
func New(text string) Secret {
	if len(text) < MinLength {
		return Secret{}
	}
	return Secret{text}
}

// In reports whether text holds the secret.
func (s Secret) In(text string) bool { return s.text != "" && strings.Contains(text, s.text) }

// String masks the secret in text.
func (s Secret) String(text string) string {
	if s.text == "" {
		return text
	}
	return strings.ReplaceAll(text, s.text, Mask)
}

// Partial returns the length of the longest end of text that could be the
// start of the secret, and so must wait for what follows.
func (s Secret) Partial(text string) int {
	for n := min(len(text), len(s.text)-1); n > 0; n-- {
		if text[len(text)-n:] == s.text[:n] {
			return n
		}
	}
	return 0
}

// Writer returns a writer that masks the secret however writes divide it.
// Close writes what it has held back, and leaves w open.
func (s Secret) Writer(w io.Writer) io.WriteCloser { return &writer{secret: s, w: w} }

type writer struct {
	secret Secret
	w      io.Writer
	held   bytes.Buffer
}

func (w *writer) Write(p []byte) (int, error) {
	if w.secret.text == "" {
		return w.w.Write(p)
	}
	w.held.Write(p)
	text := w.secret.String(w.held.String())
	safe := len(text) - w.secret.Partial(text)
	w.held.Reset()
	w.held.WriteString(text[safe:])
	if _, err := io.WriteString(w.w, text[:safe]); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error {
	_, err := w.held.WriteTo(w.w)
	return err
}
