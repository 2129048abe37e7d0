// Package monorepo reads what package managers read to place a project: the
// workspace that it is a member of, its lockfile, and the local packages that it uses.
package monorepo

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// MaxFileBytes is for a manifest or a lockfile.
const MaxFileBytes = 256 << 20

// above yields each folder over dir, the nearest first, with the path from there to dir.
func above(dir string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for root := dir; root != filepath.Dir(root); {
			root = filepath.Dir(root)
			if !yield(root, strings.TrimLeft(dir[len(root):], "/")) {
				return
			}
		}
	}
}

// selects applies a workspace's patterns, of which one that starts with "!" takes folders out.
func selects(patterns []string, folder string) (selected bool) {
	for _, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), folder) {
			if excludes {
				return false
			}
			selected = true
		}
	}
	return selected
}

func has(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
