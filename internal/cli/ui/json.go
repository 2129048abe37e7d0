package ui

import (
	"encoding/json"
	"io"
	"strings"
)

// PrintJSON writes a result as one line of JSON.
func (u *UI) PrintJSON(value any) error { return u.writeJSON(u.Out, value) }

func (u *UI) writeJSON(w io.Writer, value any) error {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	u.write(w, safeJSON(line.String()))
	return nil
}
