// Package guard refuses an image that would leak a key or could not start.
// Each refusal names the file, the fix, and the key of image.allow that overrides it.
package guard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Image is what is about to be packed.
type Image struct {
	Project *project.Project
	// Source has those of Files that are the project's own.
	Source   *tree.Source
	Files    tree.Entries
	Findings scan.Findings
	Platform scan.Platform
	// Base is the base image's name, and BaseFiles what can be run in it.
	Base      string
	BaseFiles Programs
	Python    scan.Python
	// Path is the image's PATH.
	Path string
}

// Check runs every guard. warn is told of what may be meant, or may not matter.
func (i Image) Check(warn func(string)) error {
	if err := cmp.Or(i.checkSecrets(), i.checkSymlinks(), i.checkCommand(), i.checkBinaries(), i.checkExtensions(), i.checkImports(warn)); err != nil {
		return err
	}
	i.warnOfSecretNames(warn)
	i.warnOfSpareBinaries(warn)
	return nil
}

// allowed applies patterns of image.allow, which start at the project's folder, or for a file outside it at the context.
func (i Image) allowed(patterns project.Patterns, name string) bool {
	return patterns.Match(strings.TrimPrefix(name, i.Project.Place()+"/"))
}

func (i Image) ignoreFile() string {
	rules, _, _ := i.Source.RulesFor(i.Project.Place())
	return cmp.Or(rules.File, project.IgnoreName)
}

// refuse makes one error of a guard's complaints, if there are any.
func refuse(complaints []string, hint string, args ...any) error {
	const shown = 10
	if len(complaints) == 0 {
		return nil
	}
	if more := len(complaints) - shown; more > 0 {
		complaints = append(complaints[:shown], fmt.Sprintf("and %d more", more))
	}
	return problem.New(problem.Local, "%s", strings.Join(complaints, "\n  ")).Hint(hint, args...)
}
