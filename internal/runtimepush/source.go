package runtimepush

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
)

// describeSource names the commit that a project is at. Without a repository or a
// first commit, it names none. Nor does it with an error, which need not stop a push.
func describeSource(ctx context.Context, p *project.Project, environ []string) (registry.Source, error) {
	source := registry.Source{PushedAt: time.Now()}
	git := exec.CommandContext(ctx, "git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=normal", "--", ".")
	if p.Root() != p.Dir {
		root, _ := filepath.Rel(p.Dir, p.Root()) // both are absolute
		git.Args = append(git.Args, ":(glob)"+root+"/*")
	}
	for _, sibling := range p.Siblings() {
		if _, packed := p.InContext(sibling); packed || p.Root() != p.Dir && strings.HasPrefix(sibling, p.Root()+"/") {
			git.Args = append(git.Args, ":(literal)"+sibling)
		}
	}
	git.Dir, git.Env = p.Dir, append([]string{}, environ...)
	status, err := git.Output()
	if err != nil {
		return source, explainGit(err, p.Dir)
	}
	for line := range strings.Lines(string(status)) {
		if commit, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			source.Commit = strings.TrimSpace(commit)
		}
		source.Dirty = source.Dirty || !strings.HasPrefix(line, "#")
	}
	if source.Commit == "(initial)" {
		source.Commit, source.Dirty = "", false
	}
	return source, nil
}

// explainGit is nil outside a repository. It looks for itself, since git's words depend on the language.
func explainGit(err error, dir string) error {
	for ; ; dir = filepath.Dir(dir) {
		if _, statErr := os.Lstat(filepath.Join(dir, ".git")); statErr == nil {
			break
		} else if dir == filepath.Dir(dir) {
			return nil
		}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		said, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return fmt.Errorf("git says %q", said)
	}
	return err
}
