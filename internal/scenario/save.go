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

// Save writes turns as a scenario. The file has its old content or its new, whatever happens.
func Save(path string, turns []Turn) error {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(layOut(reflect.ValueOf(Scenario{Version: FormatVersion, Turns: turns}))); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if text.Len() > MaxBytes {
		return problem.New(problem.Local, "%s would be larger than the limit of %d MB", path, MaxBytes>>20).Hint("record fewer turns in one file")
	}
	if _, err := yamlfile.Decode(path, text.String(), &Scenario{}); err != nil {
		return problem.New(problem.Local, "the scenario would not load again: %w", err).Hint("record fewer turns in one file")
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return fsutil.ReplaceWith(path, []byte(text.String()), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
}
