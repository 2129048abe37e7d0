package validate

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/kballard/go-shellquote"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// reproductions gives a check's failures their scenario files, and the commands that play those.
func (s *suite) reproductions(check Check, found []*explore.Failure) (failures []explore.Failure) {
	arguments := s.plan.arguments
	if s.Timeout != play.DefaultTimeout {
		arguments = append(slices.Clip(arguments), "--timeout", s.Timeout.String())
	}
	for _, one := range found {
		f := *one
		if f.Got = s.Secrets().String(f.Got); f.Fix == "" {
			f.Fix = check.Fix
		}
		if path, err := s.saveScenario(check.ID, f); err != nil {
			s.warnings.Say(fmt.Sprintf("the scenario of %s is not saved: %v", check.ID, err))
		} else {
			f.Path, f.Replay = path, "oc runtime test "+shellquote.Join(slices.Concat(arguments, []string{"--scenarios", path})...)
		}
		failures = append(failures, f)
	}
	return failures
}

// saveScenario names the file by its content too, so that it replaces no other failure's. Its workspace stays absolute, since it is meant to be moved.
func (s *suite) saveScenario(check string, f explore.Failure) (path string, err error) {
	if f.Script.Workspace != "" {
		f.Script.Workspace = fsutil.RealPath(f.Script.Workspace)
	}
	text, err := f.Script.Encode("it")
	if err != nil {
		return "", err
	}
	text = fmt.Sprintf("# Found by %s. Move it to the project's %s/ to keep it as a test.\n%s", check, scenario.FolderName, text)
	name := strings.TrimPrefix(check, DeepGroup+".")
	for _, turn := range f.Script.Turns {
		for _, strike := range turn.Fault.Strikes() {
			name += "-" + strings.ReplaceAll(string(strike.At), ":", "-")
		}
	}
	sum := sha256.Sum256([]byte(text))
	path = filepath.Join(s.Home, scenario.FolderName, fmt.Sprintf("%s-%x.yaml", name, sum[:3]))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, fsutil.ReplaceWith(path, []byte(text))
}

func failureFields(f explore.Failure) []Field {
	const named = 3
	where := strings.Join(f.Where[:min(len(f.Where), named)], "\n")
	if more := len(f.Where) - named; more > 0 {
		where += "\nand " + english.Plural(more, "other", "")
	}
	fields := []Field{{strings.TrimSpace("sent " + string(f.Mark)), where}, {"expected", f.Expected}, {"got", f.Got}, {"fix", f.Fix}, {replayLabel, f.Replay}}
	if f.Unsteady {
		fields = append(fields, Field{"note", "That scenario passed when it was played from its start. The failure may depend on timing, or on the turn being the first of its process."})
	}
	return fields
}
