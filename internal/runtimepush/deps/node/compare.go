package node

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// comparison follows each dependency in the clean install and in the project's own at
// once, as Node would. So it does not matter how either was laid out, or by what.
type comparison struct {
	install.Request
	*install.Drift
	sites []*site
	// dir has the clean install, files its content, and dropped what it left out as being for another platform.
	dir     string
	files   tree.Entries
	dropped []string

	needs   []string
	visited map[pair]bool
	// modules pairs the node_modules folders that were met.
	modules map[pair]bool
	// scripted are the folders of the packages with install scripts.
	scripted []string
	// compared says that the project has an install of its own.
	compared bool
}

// pair is one thing in both: a path in the image, and an absolute one here, which is empty if it is not installed.
type pair struct{ image, here string }

func (c *comparison) run(ctx context.Context) error {
	list, err := os.ReadFile(filepath.Join(c.dir, droppedName))
	if err := cmp.Or(err, json.Unmarshal(list, &c.dropped)); err != nil {
		return fmt.Errorf("reading a cached install: %w", err)
	}
	c.visited, c.modules = map[pair]bool{}, map[pair]bool{}
	for _, s := range c.sites {
		c.modules[pair{path.Join(s.place, "node_modules"), filepath.Join(s.Root.Dir, "node_modules")}] = true
		if c.files.Holds(path.Join(s.place, project.PnPName)) {
			c.comparePnP(s)
		} else if err := c.visit(ctx, s, c.local(s.focus)); err != nil {
			return err
		}
	}
	c.dropStrays()
	if err := c.visitRest(ctx); err != nil {
		return err
	}
	c.warnOfScripts()
	return c.compareLoose(ctx)
}

func (c *comparison) local(dir string) pair {
	place, _ := c.Project.InContext(dir)
	return pair{place, dir}
}

func (c *comparison) need(dir string) {
	if place := c.local(dir).image; dir != c.Project.Dir && !slices.Contains(c.needs, place) {
		c.needs = append(c.needs, place)
	}
}

func isInstalled(folder string) bool { return strings.Contains("/"+folder, "/node_modules/") }

// nameOf gives the name that the package in a folder of node_modules is imported by.
func nameOf(folder string) string {
	return folder[strings.LastIndex(folder, "node_modules/")+len("node_modules/"):]
}

// manifestOf reads a local package's from the project, since the install keeps none.
func (c *comparison) manifestOf(folder string) monorepo.Manifest {
	root := c.dir
	if !isInstalled(folder) {
		root = c.Project.Context()
	}
	manifest, _ := monorepo.ReadManifest(filepath.Join(root, folder)) // what cannot be read needs nothing
	return manifest
}

func (c *comparison) visit(ctx context.Context, s *site, p pair) error {
	if c.visited[p] {
		return nil
	}
	c.visited[p] = true
	manifest := c.manifestOf(p.image)
	if !isInstalled(p.image) {
		c.need(filepath.Join(c.Project.Context(), p.image))
		c.modules[pair{path.Join(p.image, "node_modules"), filepath.Join(c.Project.Context(), p.image, "node_modules")}] = true
	} else if err := c.comparePackage(ctx, p, manifest); err != nil {
		return err
	}
	c.checkBuildForTarget(s, p, manifest)
	for _, name := range slices.Sorted(maps.Keys(manifest.Production())) {
		next := c.find(p, name)
		if next.image == "" {
			c.checkAbsent(s, p, manifest, name, next.here)
			continue
		}
		// An optional peer is whatever happens to be near.
		if difference := c.difference(next); difference != "" {
			if !manifest.PeerDependenciesMeta[name].Optional {
				c.Refuse(name, fmt.Sprintf("run `%s install`, and try the brain again", s.name), "%s %s", name, difference+" in "+s.lockName)
			}
			next.here = ""
		}
		if err := c.visit(ctx, s, next); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) find(from pair, name string) (found pair) {
	if folder, inside := strings.CutPrefix(monorepo.FindPackage(filepath.Join(c.dir, from.image), name)+"/", c.dir+"/"); inside {
		// Yarn leaves an empty folder for a package of another platform.
		if folder = path.Clean(folder); !isInstalled(folder) || len(c.files.Under(folder)) > 0 {
			found.image = folder
		}
	}
	if from.here != "" {
		found.here = monorepo.FindPackage(from.here, name)
	}
	return found
}

// difference is empty if the two are the same package, though their files may differ.
func (c *comparison) difference(p pair) string {
	if p.here == "" {
		return ""
	}
	here, err := monorepo.ReadManifest(p.here)
	switch pinned := c.manifestOf(p.image); {
	case !isInstalled(p.image):
		// A copy of the same source is as good as a link to it.
		if source := fsutil.RealPath(filepath.Join(c.Project.Context(), p.image)); p.here != source && (!isInstalled(p.here) || here.Version != pinned.Version) {
			return fmt.Sprintf("is %s here, but the folder %s", p.here, p.image)
		}
	case !isInstalled(p.here) && !c.isLocal(p.here):
		return fmt.Sprintf("is a link to %s here, but version %s", p.here, pinned.Version)
	case err != nil && pinned.Name != "":
		return fmt.Sprintf("has no package.json that can be read here, but is version %s", pinned.Version)
	case here.Version != pinned.Version:
		return fmt.Sprintf("is version %s here, but %s", here.Version, pinned.Version)
	}
	return ""
}

func (c *comparison) isLocal(dir string) bool {
	return slices.ContainsFunc(c.sites, func(s *site) bool {
		return slices.ContainsFunc(s.uses, func(use monorepo.Use) bool { return use.ByFile && use.Dir == dir })
	})
}

// visitRest pairs by their paths the packages that no manifest led to: the root's, the unplugged, and those that a setting adds.
func (c *comparison) visitRest(ctx context.Context) error {
	reached := map[string]bool{}
	for p := range c.visited {
		reached[p.image] = true
	}
	for _, folder := range packageFolders(c.files) {
		p := pair{folder, filepath.Join(c.Project.Context(), folder)}
		if reached[folder] {
			continue
		}
		if info, err := os.Lstat(p.here); err != nil || !info.IsDir() || c.difference(p) != "" {
			p.here = ""
		}
		if err := c.comparePackage(ctx, p, c.manifestOf(folder)); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) warnOfScripts() {
	if slices.Sort(c.scripted); c.Project.Image.InstallScripts == nil && len(c.scripted) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("the install scripts of %s were not run for the image; "+
			"set image.install_scripts to true to run them, or to false if they are not needed", phrase.Some(slices.Compact(c.scripted))))
	}
	s := c.sites[0]
	if own := c.manifestOf(c.Project.Place()); !c.compared && len(c.files) > 0 && (own.HasScript(installScripts()...) || s.Root.HasScript(installScripts()...)) {
		c.Warnings = append(c.Warnings, fmt.Sprintf("the project's own postinstall or other install script has not run, as nothing is installed here, "+
			"so the image lacks what it does to the dependencies; give runtime.yaml a `setup:` that runs `%s install`", s.name))
	}
}
