package project_test

import (
	"testing"

	"github.com/oc-runtime/oc/internal/project"
)

func TestDefaultBaseSuitsTheCommand(t *testing.T) {
	for program, want := range map[string]string{"node": "node:22-slim", "bin/brain": "scratch", "./brain": "scratch", "python3": "", "/bin/sh": ""} {
		got, err := (&project.Project{Config: project.Config{Command: []string{program}}}).BaseImage()
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", program, got, err, want)
		}
	}
}
