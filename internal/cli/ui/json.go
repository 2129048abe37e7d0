package ui

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/phrase"
)

// PrintJSON writes a result as one line of JSON.
func (u *UI) PrintJSON(value any) error { return u.writeJSON(u.Out, value) }

// PrintEvent is PrintJSON without a copy of the body.
func (u *UI) PrintEvent(event contract.Event) error {
	body := contract.Raw(event.Body)
	event.Body = nil
	return u.PrintWithBody(event, body)
}

// PrintWithBody writes an object with one more member, body, which may be too large to copy. A short line is one write.
func (u *UI) PrintWithBody(envelope any, body contract.Raw) error {
	pending, err := encodeJSON(envelope)
	if err != nil {
		return err
	}
	pending = strings.TrimSuffix(strings.TrimSuffix(pending, "}\n"), `,"body":null`) + `,"body":`
	for piece := range body.Pieces() {
		if pending += phrase.SafeJSON(string(piece)); len(body) >= contract.LargeBytes {
			u.write(u.Out, pending)
			pending = ""
		}
	}
	u.write(u.Out, pending+"}\n")
	return nil
}

func (u *UI) writeJSON(w io.Writer, value any) error {
	line, err := encodeJSON(value)
	if err == nil {
		u.write(w, line)
	}
	return err
}

func encodeJSON(value any) (string, error) {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return phrase.SafeJSON(line.String()), err
}
