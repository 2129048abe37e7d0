package node

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// dropStrays leaves out the links to members that the image does not hold, and the node_modules of those.
func (c *comparison) dropStrays() {
	if s := c.sites[0]; s.name == monorepo.NPM && !s.isMember() {
		return // it makes none
	}
	held := append([]string{c.Project.Place()}, c.needs...)
	c.files = slices.DeleteFunc(c.files, func(file *tree.Entry) bool {
		if owner, _, nested := strings.Cut(file.Path, "/node_modules/"); nested && !isInstalled(owner+"/") && !strings.Contains(owner, pnpUnplugged) &&
			!isUnder(owner, held) && !slices.ContainsFunc(held, func(folder string) bool { return isUnder(folder, []string{owner}) }) {
			return true
		}
		if file.Mode.Type() != fs.ModeSymlink || file.Escapes {
			return false
		}
		target := fsutil.RealPath(filepath.Join(filepath.Dir(file.Source()), file.Link))
		if name := path.Clean(strings.TrimPrefix(target+"/", c.dir+"/")); !isInstalled(name) {
			return !isUnder(name, held)
		}
		_, err := os.Stat(target)
		return err != nil
	})
}
