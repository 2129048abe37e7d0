package runtimepush

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// appFiles is what goes under /app.
type appFiles struct {
	entries tree.Entries
	ignore  *project.Ignore
	// listed is a moment before any entry was looked at.
	listed time.Time
}

func (j *job) listFiles(ctx context.Context, platform scan.Platform) (appFiles, error) {
	ignore, err := j.Project.LoadIgnore()
	if err != nil {
		return appFiles{}, err
	}
	rules := tree.Rules{Ignore: ignore, Omit: j.ownPaths()}
	// The platform delivers the agent's own, so a brain must not come to rely on a copy.
	if inside, ok := j.inProject(j.Project.SkillsDir()); ok && j.Project.Agent.Skills != "" {
		rules.Omit = append(rules.Omit, inside)
		j.notices.Say("left out, as skills belong to the agent: " + inside)
	}
	installer, err := deps.For(j.Project, platform, j.Preparer.Environ)
	if err != nil {
		return appFiles{}, err
	}
	var installed string
	if installer != nil {
		if installed, err = j.install(ctx, installer, platform); err != nil {
			return appFiles{}, err
		}
		rules.Omit = append(rules.Omit, installer.Replaces()...)
	}
	files := appFiles{ignore: ignore, listed: time.Now()}
	source, err := tree.Walk(ctx, j.Project.Dir, rules)
	if err != nil {
		return appFiles{}, err
	}
	j.reportLeftOut(source)
	files.entries = source.Entries
	if installer != nil {
		modules, err := installer.Files(ctx, installed)
		if err != nil {
			return appFiles{}, err
		}
		files.entries = tree.Merge(source.Entries, modules)
	}
	return files, nil
}

// ownPaths are what oc itself writes in the project. Packed, they would make
// each build differ from the one before.
func (j *job) ownPaths() []string {
	own := []string{project.LockName}
	for _, output := range append([]string{j.Preparer.Home}, j.Outputs...) {
		if inside, ok := j.inProject(output); ok {
			own = append(own, inside)
		}
	}
	return own
}

func (j *job) inProject(path string) (relative string, ok bool) {
	relative, err := filepath.Rel(j.Project.Dir, fsutil.RealPath(path))
	return relative, err == nil && filepath.IsLocal(relative)
}

func (j *job) install(ctx context.Context, installer deps.Installer, platform scan.Platform) (dir string, err error) {
	key, err := installer.Key()
	if err != nil {
		return "", err
	}
	dir, err = j.Cache.Install(key, func(dir string) error {
		j.Observer.Step("installing production dependencies for " + platform.String())
		return installer.Install(ctx, dir)
	})
	if err != nil {
		return "", err
	}
	if skipped := installer.WithInstallScripts(dir); j.Project.Image.InstallScripts == nil && len(skipped) > 0 {
		j.warnings.Say(fmt.Sprintf("the install scripts of %s were not run for the image; "+
			"set image.install_scripts to true to run them, or to false if they are not needed", summarize(skipped)))
	}
	return dir, nil
}

func (j *job) reportLeftOut(source *tree.Tree) {
	if len(source.Defaults) > 0 {
		j.notices.Say(fmt.Sprintf("left out by default: %s (a line such as !%s in %s packs one)",
			summarize(source.Defaults), source.Defaults[0], project.IgnoreName))
	}
	if len(source.Images) > 0 {
		j.notices.Say("left out, as images themselves: " + summarize(source.Images))
	}
	if len(source.Special) > 0 {
		j.warnings.Say("left out, as sockets, pipes or devices: " + summarize(source.Special))
	}
}

func summarize(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
