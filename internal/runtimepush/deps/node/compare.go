package node

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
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

// checkAbsent judges a dependency that the image lacks. here is where the project has it, if it does.
func (c *comparison) checkAbsent(s *site, from pair, manifest monorepo.Manifest, name, here string) {
	_, optional := manifest.OptionalDependencies[name]
	_, required := manifest.Dependencies[name]
	importer, isLocal := cmp.Or(manifest.Name, from.image), !isInstalled(from.image)
	installed, _ := monorepo.ReadManifest(here) // it is used only if there is one
	switch {
	case optional && (here == "" || installed.Name == "" || !suits(c.Request, installed)), !optional && !required && (here == "" || manifest.PeerDependenciesMeta[name].Optional):
	case !optional && !required && isLocal:
		c.Refuse(name, "add it to the dependencies of "+importer, "%s needs the peer %s, which only development dependencies provide", importer, name)
	case !optional && !required:
		c.Warn(name, "%s has the peer %s, which is not in the image, as only development dependencies provide it; "+
			"add it to the dependencies, or if it is not used, list it under image.allow.dependencies", importer, name)
	case !optional && slices.ContainsFunc(c.dropped, func(folder string) bool { return strings.HasSuffix(folder, "node_modules/"+name) }):
		c.Refuse(name, "choose a base or a platform that it supports", "%s needs %s, which is not for %s", importer, name, c.Platform)
	case here != "" || isLocal:
		c.Refuse(name, "run `"+s.name+" install` where "+importer+" is, and keep the lockfile", "%s needs %s, which no lockfile installs for the image", importer, name)
	}
}

// checkBuildForTarget is for a package that has one optional dependency for each platform. npm 10 may lock only those of the machine that it runs on.
func (c *comparison) checkBuildForTarget(s *site, p pair, manifest monorepo.Manifest) {
	builds := slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.OptionalDependencies)), func(name string) bool { return !namedFor(c.Request, name) })
	if len(builds) == 0 || slices.ContainsFunc(builds, func(name string) bool { return c.find(pair{image: p.image}, name).image != "" }) {
		return
	}
	importer := cmp.Or(manifest.Name, p.image)
	if s.names()[builds[0]] && s.name != monorepo.NPM || strings.Contains(s.lockText, "node_modules/"+builds[0]+`"`) {
		c.Refuse(builds[0], "see that the registry has it, that no setting leaves out optional packages, and that it suits the base's C library",
			"%s was not installed, so %s has no build for %s", builds[0], importer, c.Platform)
		return
	}
	c.Refuse(builds[0], fmt.Sprintf("delete node_modules and %s, and run `%s install`; with npm, use 11.3 or later", s.lockName, s.name),
		"%s lacks %s, so %s would have no build for %s", s.lockName, builds[0], importer, c.Platform)
}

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
