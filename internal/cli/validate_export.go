package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/validate"
)

// exportReport writes a report for CI: as JUnit XML if a path is given, and to GitHub Actions if oc runs there.
func (a *app) exportReport(report *validate.Report, junit string) error {
	if junit != "" {
		if err := errors.Join(os.MkdirAll(filepath.Dir(junit), 0o755), os.WriteFile(junit, report.JUnit(), 0o644)); err != nil {
			if info, statErr := os.Lstat(junit); statErr == nil && info.Mode().IsRegular() && problem.DiskFull(err) {
				err = errors.Join(err, os.Remove(junit)) // it is cut short
			}
			return problem.New(problem.Local, "cannot write the JUnit report: %w", err).Hint("give --junit a file that you can write")
		}
	}
	if a.getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	// The runner reads commands from both streams, and stdout is for the result.
	for _, command := range report.Annotations(cmp.Or(a.getenv("GITHUB_WORKSPACE"), ".")) {
		a.ui.Eprintln(phrase.Safe(command))
	}
	a.addStepSummary(report.Markdown())
	return nil
}

func (a *app) addStepSummary(markdown string) {
	if path := a.getenv("GITHUB_STEP_SUMMARY"); path != "" && a.getenv("GITHUB_ACTIONS") == "true" {
		if err := appendToFile(path, markdown); err != nil {
			a.ui.Warnf("cannot write the step summary: %v", err)
		}
	}
}

func appendToFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
