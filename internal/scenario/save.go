package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/google/renameio/v2"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// Encode returns the scenario as the text of a file that loads again. Errors call it by the given name.
func (s Scenario) Encode(name string) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	s.Version = FormatVersion
	if err := encoder.Encode(layOut(reflect.ValueOf(s))); err != nil {
		return "", fmt.Errorf("writing %s: %w", name, err)
	}
	if text.Len() > MaxBytes {
		return "", problem.New(problem.Local, "%s would be larger than the limit of %d MB", name, MaxBytes>>20).Hint("record fewer turns in one file")
	}
	if _, err := yamlfile.Decode(name, text.String(), &Scenario{}); err != nil {
		return "", problem.New(problem.Local, "the scenario would not load again: %w", err).Hint("record fewer turns in one file")
	}
	return text.String(), nil
}

// Save writes the scenario to a file, which has its old content or its new, whatever happens.
func (s Scenario) Save(path string) error {
	target := fsutil.RealPath(path)
	if relative, err := filepath.Rel(filepath.Dir(target), s.Workspace); err == nil {
		s.Workspace = relative
	}
	text, err := s.Encode(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return fsutil.ReplaceWith(target, []byte(text), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
}
