package scenario

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// MaxBytes caps a scenario file.
const MaxBytes = 16 << 20

// Load reads and checks the scenario at path.
func Load(path string) (*Scenario, error) {
	text, err := textfile.Read(path, MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Local, "there is no scenario %s", path).Hint("give its path from the current folder")
	} else if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path, text string) (*Scenario, error) {
	s := Scenario{Version: 1, Path: path}
	file, err := yamlfile.Decode(path, text, &s)
	if err != nil {
		return nil, err
	}
	if s.Version < 1 || s.Version > FormatVersion {
		return nil, file.Errorf("version", "this oc cannot read scenario format %d", s.Version).
			Hint("upgrade oc, or write `version: %d`", FormatVersion)
	}
	if len(s.Turns) == 0 {
		return nil, file.Errorf("turns", "the scenario has no turns").Hint("add one, such as `turns: [{input: hello}]`")
	}
	sum := sha256.Sum256([]byte(text))
	for i := range s.Turns {
		if err := s.Turns[i].check(file, fmt.Sprintf("turns.%d", i)); err != nil {
			return nil, err
		}
		s.Turns[i].Source = &Source{file: file, path: path, turn: i, sum: sum}
	}
	if err := cmp.Or(s.checkBlanks(file), s.findWorkspace(file)); err != nil {
		return nil, err
	}
	return &s, nil
}

func (s *Scenario) findWorkspace(file *yamlfile.File) error {
	if s.Workspace == "" {
		return nil
	}
	if !filepath.IsAbs(s.Workspace) {
		// With links resolved, ".." means what it does to a shell in that folder.
		s.Workspace = filepath.Join(filepath.Dir(fsutil.RealPath(s.Path)), s.Workspace)
	}
	if info, err := os.Stat(s.Workspace); err != nil || !info.IsDir() {
		return file.Errorf("workspace", "the workspace %s is not a folder", s.Workspace).Hint("give a folder's path from the scenario's own folder")
	}
	return nil
}

func (t *Turn) check(file *yamlfile.File, path string) error {
	if t.Input == "" {
		return file.Errorf(path, "this turn has no input").Hint("add `input:` with the user's message, in quotes if it starts with ! or ?")
	}
	for i := range t.Model {
		if err := t.Model[i].check(file, fmt.Sprintf("%s.model.%d", path, i)); err != nil {
			return err
		}
	}
	if t.Fault != nil {
		if err := t.Fault.check(file, path+".fault"); err != nil {
			return err
		}
	}
	return t.Expect.check(file, path+".expect")
}

func (r *Reply) check(file *yamlfile.File, path string) error {
	calls, thinks := len(r.ToolCalls()) > 0, r.Thinking != "" || r.HiddenThinking
	answers := calls || thinks || r.Empty || r.Refusal || r.Cut != ""
	switch {
	case r.Call != "" && len(r.Calls) > 0:
		return file.Errorf(path, "a reply cannot have both call and calls").Hint("move the call into the calls list")
	case r.Call == "" && r.Args != nil:
		return file.Errorf(path, "this reply has args but no call").Hint("add `call:` with the tool's name")
	case r.Error != 0 && (r.Error < 400 || r.Error > 599):
		return file.Errorf(path+".error", "error cannot be %d", r.Error).Hint("give an HTTP status from 400 to 599")
	case r.Error != 0 && (answers || r.Hang), r.Hang && (answers || r.Text != ""):
		return file.Errorf(path, "a reply can answer, fail or hang, but only one of these").Hint("split it into two entries")
	case r.Empty && (calls || thinks || r.Text != "" || r.Refusal || r.Cut != ""):
		return file.Errorf(path+".empty", "an empty reply can have nothing else in it").Hint("remove `empty`, or split it into two entries")
	case r.Refusal && (calls || r.Cut != ""):
		return file.Errorf(path+".refusal", "a refusal makes no call, and is not cut").Hint("split it into two entries")
	case r.RetryAfter != nil && r.Error == 0:
		return file.Errorf(path+".retry_after", "retry_after needs an error").Hint("add `error:` with a status such as 429")
	case r.RetryAfter != nil && *r.RetryAfter < 0:
		return file.Errorf(path+".retry_after", "retry_after cannot be negative").Hint("give a duration such as 1s")
	case r.Delay < 0:
		return file.Errorf(path+".delay", "delay cannot be negative").Hint("give a duration such as 200ms")
	}
	for _, call := range r.ToolCalls() {
		if call.Tool == "" {
			return file.Errorf(path+".calls", "a call has no tool").Hint("write each as {call: NAME, args: {...}}")
		}
		if notJSON(call.Args) {
			return file.Errorf(path, "the args of %s cannot be sent as JSON", call.Tool).Hint("quote keys that are not text, and avoid .inf and .nan")
		}
	}
	if r.Cut == "" {
		return nil
	}
	return yamlfile.OneOf(file, path+".cut", &r.Cut, CutError, CutDrop, CutMaxTokens)
}

// notJSON finds what YAML has and JSON lacks. Encoding it to see would take many times the size of a large text.
func notJSON(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), notJSON)
	case []any:
		return slices.ContainsFunc(value, notJSON)
	case float64:
		return math.IsInf(value, 0) || math.IsNaN(value)
	case map[any]any:
		return true
	}
	return false
}
