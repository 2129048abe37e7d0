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

	"github.com/oc-runtime/oc/internal/registry"
)

// describeSource names the commit that dir is at. Without a repository or a
// first commit, it names none. Nor does it with an error, which need not stop a push.
func describeSource(ctx context.Context, dir string, environ []string) (registry.Source, error) {
	source := registry.Source{PushedAt: time.Now()}
	git := exec.CommandContext(ctx, "git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=normal", "--", ".")
	git.Dir, git.Env = dir, append([]string{}, environ...)
	status, err := git.Output()
	if err != nil {
		return source, explainGit(err, dir)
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
