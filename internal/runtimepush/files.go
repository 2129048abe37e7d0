package runtimepush

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// appFiles is what goes under /app.
type appFiles struct {
	entries tree.Entries
	// source has those that are the project's own.
	source *tree.Source
	// secrets are those that no layer's findings have.
	secrets []scan.Secret
	// listed is a moment before any entry was looked at.
	listed time.Time
}

func (j *job) listFiles(ctx context.Context, request install.Request) (appFiles, error) {
	ignore, err := j.Project.LoadIgnore()
	if err != nil {
		return appFiles{}, err
	}
	installer, err := deps.For(ctx, request)
	if err != nil {
		return appFiles{}, err
	}
	gathered := deps.Gathered{Listed: time.Now()}
	var rules tree.Rules
	var needs []string
	if installer != nil {
		gathered, err = deps.Gather(ctx, installer, request, j.announcing(request))
		if err != nil {
			return appFiles{}, err
		}
		rules, needs = installer.Replaces(), installer.Needs()
		j.reportDrift(gathered)
	} else if j.Project.Image.Context != "" {
		needs = []string{"."} // nothing tells which parts of it are used
	}
	rules.Ignore, rules.Omit = ignore, slices.Concat(rules.Omit, j.ownPaths())
	// The platform delivers the agent's own, so a brain must not come to rely on a copy.
	if inside, ok := j.Project.InContext(j.Project.SkillsDir()); ok && j.Project.Agent.Skills != "" {
		rules.Omit = append(rules.Omit, inside)
		j.notices.Say("left out, as skills belong to the agent: " + inside)
	}
	files := appFiles{listed: gathered.Listed, secrets: gathered.Secrets}
	if files.source, err = tree.WalkProject(ctx, j.Project, rules, needs); err != nil {
		return appFiles{}, err
	}
	files.entries = tree.Merge(files.source.Entries, gathered.Files)
	return files, nil
}

func (j *job) announcing(request install.Request) func() {
	return func() { j.Observer.Step("installing production dependencies for " + request.Platform.String()) }
}

// ownPaths are what oc itself writes in the project. Packed, they would make
// each build differ from the one before.
func (j *job) ownPaths() []string {
	own := []string{path.Join(j.Project.Place(), project.LockName)}
	for _, output := range append([]string{j.Preparer.Home}, j.Outputs...) {
		if inside, ok := j.Project.InContext(fsutil.RealPath(output)); ok {
			own = append(own, inside)
		}
	}
	return own
}

func (j *job) reportDrift(gathered deps.Gathered) {
	if len(gathered.Changed) > 0 {
		j.notices.Say("packed as they are here, which is not as a clean install has them: " + phrase.Some(gathered.Changed))
	}
	for _, notice := range gathered.Notices {
		j.notices.Say(notice)
	}
	for _, warning := range gathered.Warnings {
		j.warnings.Say(warning)
	}
}

func (j *job) reportLeftOut(source *tree.Source) {
	if len(source.Defaults) > 0 {
		j.notices.Say(fmt.Sprintf("left out by default: %s (a line such as !%s in %s packs one)",
			phrase.Some(source.Defaults), strings.TrimPrefix(source.Defaults[0], j.Project.Place()+"/"), project.IgnoreName))
	}
	if len(source.Images) > 0 {
		j.notices.Say("left out, as images themselves: " + phrase.Some(source.Images))
	}
	if len(source.Special) > 0 {
		j.warnings.Say("left out, as sockets, pipes or devices: " + phrase.Some(source.Special))
	}
}
