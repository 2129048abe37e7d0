package validate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/proc"
)

// Inputs is a digest of what a run's verdicts follow from, besides the brain and the machine:
// this very oc, the checks and how they are made, the skills, and the scenarios with their workspaces.
func (p *Plan) Inputs(ctx context.Context, o Options) (string, error) {
	inputs := []any{o.Subject, o.Strict, o.Managed, o.Env, o.Timeout, o.Budget, o.Seed, o.Hands.Engine, o.Skills}
	for _, check := range p.Selected {
		inputs = append(inputs, check.ID)
	}
	for _, script := range p.scripts {
		inputs = append(inputs, script.Sum())
	}
	sum := sha256.New()
	self, err := proc.Self()
	if err = cmp.Or(err, json.NewEncoder(sum).Encode(inputs), hashFile(ctx, sum, self)); err != nil {
		return "", err
	}
	for _, script := range p.scripts {
		if script.Workspace != "" {
			if err := hashFolder(ctx, sum, fsutil.RealPath(script.Workspace), fsutil.RealPath(o.Home)); err != nil {
				return "", err
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// hashFolder covers what a copy into hands would hold.
func hashFolder(ctx context.Context, sum hash.Hash, dir, skipped string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if path == skipped {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path) // empty for what is no link
		sum.Write(fmt.Appendf(nil, "%q %v %q\n", path[len(dir):], info.Mode(), target))
		if !info.Mode().IsRegular() {
			return nil
		}
		return hashFile(ctx, sum, path)
	})
}

func hashFile(ctx context.Context, sum hash.Hash, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() // it was only read
	size, err := io.Copy(sum, ctxio.Reader(ctx, file))
	sum.Write(fmt.Appendln(nil, size))
	return err
}
