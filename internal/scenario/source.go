package scenario

import (
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/oc-runtime/oc/internal/yamlfile"
)

// Source is where a turn is written.
type Source struct {
	file *yamlfile.File
	path string
	turn int
	sum  [sha256.Size]byte
}

// Sum is the SHA-256 of the text that the scenario was loaded from.
func (s *Scenario) Sum() [sha256.Size]byte { return s.Turns[0].Source.sum }

// Place is a line of a scenario. Its zero value is nowhere.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.File == "" {
		return ""
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// At finds a part of the turn by its keys and indexes.
func (s *Source) At(steps ...any) Place {
	if s == nil {
		return Place{}
	}
	keys := []string{"turns", strconv.Itoa(s.turn)}
	for _, step := range steps {
		keys = append(keys, fmt.Sprint(step))
	}
	return Place{File: s.path, Line: s.file.Line(keys...)}
}
