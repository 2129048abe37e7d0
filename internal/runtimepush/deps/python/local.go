package python

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/textfile"
)

// carryLocals takes from .venv the packages that were built on this machine.
func (c *comparison) carryLocals(ctx context.Context) error {
	written := texts{}
	for _, name := range c.Locals {
		d, wanted := c.dev.packages[name], c.locals[name]
		if d == nil || !d.direct.built() {
			return c.notBuilt(name)
		}
		folder := d.direct.folder()
		if wanted.folder != "" && wanted.folder != folder || wanted.commit != "" && wanted.commit != d.direct.VCS.Commit {
			c.drift.Refuse(name, c.sync(), "dev runs %s from %s, which is not what the project asks for", name,
				strings.TrimSuffix(withoutLogin(d.direct.URL)+"@"+d.direct.VCS.Commit, "@"))
		} else if d.direct.Dir.Editable && !c.need(folder) {
			return c.Outside(name, folder)
		}
		present := *d
		present.files = maps.Clone(d.files)
		maps.DeleteFunc(present.files, func(place string, _ file) bool { return c.files.Find(place) == nil })
		kept, err := c.venv.port(&present, written)
		if err != nil {
			return err
		}
		for _, place := range kept {
			c.drift.Carried = append(c.drift.Carried, c.files.Find(place))
		}
	}
	if len(written) == 0 {
		return nil
	}
	dir, err := c.Cache.Install(fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", written))), written.write)
	if err != nil {
		return err
	}
	listed, err := tree.Walk(ctx, dir, tree.Rules{})
	if err != nil {
		return err
	}
	c.drift.Carried = append(c.drift.Carried, listed.Entries...)
	return nil
}

// need has the image take a folder that is imported from, and reports whether it can.
func (c *comparison) need(folder string) bool {
	inner, inside := c.Project.InContext(folder)
	// The install has whatever is in .venv, such as what pip checked out for `-e git+…`.
	if inside && inner != c.Project.Place() && !strings.HasPrefix(inner, c.venv.dir+"/") && !slices.Contains(c.needs, inner) {
		c.needs = append(c.needs, inner)
	}
	return inside
}

// followPaths sees to what a carried link leads to, and to the folders that a .pth file adds to Python's path.
func (c *comparison) followPaths() error {
	for _, entry := range c.drift.Carried {
		var targets []string
		if entry.Link != "" {
			targets = []string{fsutil.RealPath(entry.Source())}
		} else if path.Dir(entry.Path) == c.venv.site() && path.Ext(entry.Path) == ".pth" && c.owners[entry.Path] == nil {
			text, err := textfile.ReadLoose(entry.Source(), monorepo.MaxFileBytes)
			if err != nil {
				return err
			}
			for folder := range strings.Lines(text) {
				targets = append(targets, from(c.dev.site, strings.TrimSpace(folder)))
			}
		}
		for _, target := range targets {
			if target != c.dev.site && exists(target) && !c.need(target) {
				c.drift.Refusals = append(c.drift.Refusals, c.Outside(path.Base(entry.Path), target))
			}
		}
	}
	return nil
}
