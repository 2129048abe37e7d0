package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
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
		return "", tooLarge(name)
	}
	if _, err := yamlfile.Decode(name, text.String(), &Scenario{}); err != nil {
		return "", problem.New(problem.Local, "the scenario would not load again: %w", err).Hint("record fewer turns in one file")
	}
	return text.String(), nil
}

// In returns the scenario as a file in dir has it, with a path from there to its workspace.
func (s Scenario) In(dir string) Scenario {
	if relative, err := filepath.Rel(fsutil.RealPath(dir), s.Workspace); err == nil {
		s.Workspace = relative
	}
	return s
}

// Save writes the scenario to a file, which has its old content or its new, whatever happens.
func (s Scenario) Save(path string) error {
	target := fsutil.RealPath(path)
	text, err := s.In(filepath.Dir(target)).Encode(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return fsutil.ReplaceWith(target, []byte(text), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
}

var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]{0,99}$`)

// Add writes a new scenario into a folder of them, if its text loads, and returns its name. It replaces no file.
func Add(dir, name, content string) (string, error) {
	name = strings.TrimSpace(name)
	if isScenarioFile(name) {
		name = Scenario{Path: name}.Name()
	}
	if !plainName.MatchString(name) {
		return "", problem.New(problem.Local, "%.100q cannot be the name of a scenario", name).Hint("use up to 100 letters, digits, dots, dashes and underscores, as in fix-the-test")
	}
	path := filepath.Join(dir, name+".yaml")
	text, err := textfile.Parse(path, content)
	if err != nil {
		return "", err
	}
	if len(text) > MaxBytes {
		return "", tooLarge(path)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if _, err := parse(path, text); err != nil {
		return "", err
	}
	others, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, other := range others {
		if isScenarioFile(other.Name()) && (Scenario{Path: other.Name()}).Name() == name {
			return "", problem.New(problem.Local, "%s exists, and is left as it is", filepath.Join(dir, other.Name())).Hint("give this scenario another name")
		}
	}
	return name, fsutil.Create(path, []byte(text), 0o644)
}

func tooLarge(name string) error {
	return problem.New(problem.Local, "%s would be larger than the limit of %d MB", name, MaxBytes>>20).Hint("record fewer turns in one file")
}
