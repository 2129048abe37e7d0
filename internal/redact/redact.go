// Package redact keeps a secret out of text, also when the text comes in pieces.
package redact

import (
	"io"
	"iter"
	"strings"
)

// Mask stands where the secret was.
const Mask = "[redacted]"

// MinLength is the length of the shortest secret. Local model servers take
// words such as "ollama" for a key, and masking those would garble replies.
const MinLength = 8

// Secret is text to be masked. The zero value masks nothing.
type Secret struct{ text, mask string }

// New returns the Secret for text.
func New(text string) Secret {
	if len(text) < MinLength {
		return Secret{}
	}
	return Secret{text, Mask}
}

// In reports whether text holds the secret.
func (s Secret) In(text string) bool { return s.text != "" && strings.Contains(text, s.text) }

// String masks the secret in text.
func (s Secret) String(text string) string {
	if s.text == "" {
		return text
	}
	return strings.ReplaceAll(text, s.text, s.mask)
}

// Starts is String, and also masks what is left of the secret where an earlier cut has split it.
func (s Secret) Starts(text string) string {
	// A provider's keys share their first dozen characters.
	const telling = 16
	if len(s.text) <= telling {
		return s.String(text)
	}
	parts := strings.Split(text, s.text[:telling])
	for i, part := range parts[1:] {
		same, rest := 0, s.text[telling:]
		for same < min(len(part), len(rest)) && part[same] == rest[same] {
			same++
		}
		parts[i+1] = part[same:]
	}
	return strings.Join(parts, s.mask)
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

// masker is a Secret or a Set.
type masker interface {
	String(text string) string
	settle(text string) (safe, held string)
}

// Pieces masks the secret however the pieces divide it.
func (s Secret) Pieces(pieces iter.Seq[string]) iter.Seq[string] { return maskPieces(s, pieces) }

func maskPieces(m masker, pieces iter.Seq[string]) iter.Seq[string] {
	return func(yield func(string) bool) {
		var safe, held string
		for piece := range pieces {
			if safe, held = m.settle(held + piece); !yield(safe) {
				return
			}
		}
		yield(m.String(held))
	}
}

// settle masks text, and splits off the end that must wait for what follows.
func (s Secret) settle(text string) (safe, held string) {
	text = s.String(text)
	end := len(text) - s.Partial(text)
	return text[:end], text[end:]
}

// Writer returns a writer that masks the secret however writes divide it.
// Close writes what it has held back, and leaves w open.
func (s Secret) Writer(w io.Writer) io.WriteCloser {
	if s.text == "" {
		return &writer{w: w}
	}
	return &writer{masker: s, w: w}
}

type writer struct {
	// masker is nil if there is nothing to mask.
	masker masker
	w      io.Writer
	held   string
}

func (w *writer) Write(p []byte) (int, error) {
	if w.masker == nil {
		return w.w.Write(p)
	}
	var safe string
	safe, w.held = w.masker.settle(w.held + string(p))
	if _, err := io.WriteString(w.w, safe); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error {
	if w.held == "" {
		return nil
	}
	_, err := io.WriteString(w.w, w.masker.String(w.held))
	w.held = ""
	return err
}
