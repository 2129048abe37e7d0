// Package starter makes a folder into a project: from a template if the folder
// is empty, and else with a runtime.yaml guessed from the code that is there.
package starter

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// Result is what Init did.
type Result struct {
	Name string `json:"name"`
	// Template is set if one was copied, and Language if the folder's own code was recognised.
	Template string   `json:"template,omitempty"`
	Language string   `json:"language,omitempty"`
	Written  []string `json:"written"`
	// Kept are the template's files that the folder already had.
	Kept []string `json:"kept"`
	// Doubts are the keys of a guessed runtime.yaml that need the user's attention.
	Doubts []Doubt `json:"doubts"`
}

// Doubt is a key that could not be guessed, or whose guess has a catch.
type Doubt struct {
	Key     string `json:"key"`
	Message string `json:"message"`
}

// Init creates dir if need be. It replaces nothing, and on failure leaves nothing.
func Init(dir, template string) (Result, error) {
	if !slices.Contains(Templates(), template) {
		return Result{}, problem.New(problem.Local, "there is no template %q", template).
			Hint("did you mean %s? The templates are %s; for another language, write the brain first and run init in its folder", problem.Nearest(template, Templates()), strings.Join(Templates(), ", "))
	}
	hasCode, err := survey(dir)
	if err != nil {
		return Result{}, err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return Result{}, err
	}
	result := Result{Name: nameFrom(filepath.Base(absolute)), Doubts: []Doubt{}}

	var files []file
	if hasCode {
		files, err = guessedFiles(folder(absolute), &result)
	} else {
		result.Template = template
		files, err = templateFiles(template, result.Name)
	}
	if err != nil {
		return Result{}, err
	}
	if result.Written, result.Kept, err = writeAll(dir, files); err != nil {
		return Result{}, problem.New(problem.Local, "cannot write the project: %w", err).
			Hint("nothing was kept; name a folder that you can write")
	}
	return result, nil
}

// notCode matches what a new repository holds before it has any code.
var notCode = regexp.MustCompile(`(?i)^(\..*|.*\.(md|txt|rst|adoc|pdf)|docs?|thumbs\.db|desktop\.ini|` +
	`(readme|(un)?licen[cs]es?|copying|notice|authors|changelog|contributing|codeowners)(-[\w.]+)?)$`)

// survey reports whether dir holds code, and refuses a folder that is a project already.
func survey(dir string) (hasCode bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, problem.New(problem.Local, "cannot use %s as a folder: %w", dir, errors.Unwrap(err)).
			Hint("name a new folder, or one that you can read and write")
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); entry.Name() {
		case project.ConfigName:
			return false, problem.New(problem.Local, "%s already exists", path).
				Hint("try that project with `oc runtime dev`, or name a new folder")
		case "runtime.yml":
			return false, problem.New(problem.Local, "%s already exists", path).Hint("rename it to %s", project.ConfigName)
		}
		hasCode = hasCode || !notCode.MatchString(entry.Name())
	}
	return hasCode, nil
}
