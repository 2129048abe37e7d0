// Package node is the deps.Installer for npm, pnpm and Yarn.
package node

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// droppedName is the file in which an install lists what it removed as being for another platform.
const droppedName = "oc-dropped.json"

// Installer is one project on one platform.
type Installer struct {
	install.Request
	// sites starts with the project's own. A local package that it does not install has one too.
	sites  []*site
	inputs inputs
	needs  []string
}

// New reads all that decides what is installed.
func New(ctx context.Context, r install.Request) (*Installer, error) {
	i := &Installer{Request: r, inputs: inputs{project: r.Project, files: map[string]input{}}}
	return i, i.addSite(ctx, string(r.Project.Image.Dependencies), r.Project.Root(), r.Project.Dir)
}

func (i *Installer) addSite(ctx context.Context, manager, root, focus string) error {
	s, err := openSite(i.Request, manager, root, focus)
	if err != nil {
		return err
	}
	i.sites = append(i.sites, s)
	if err := s.stage(ctx, &i.inputs); err != nil {
		return err
	}
	for _, use := range s.uses {
		root := monorepo.NodeRoot(use.Dir)
		manager := monorepo.NodeManager(root)
		if s.installs(use) || monorepo.Lockfile(manager, root) == "" || slices.ContainsFunc(i.sites, func(known *site) bool { return known.Root.Dir == root }) {
			continue
		}
		if err := i.addSite(ctx, manager, root, use.Dir); err != nil {
			return err
		}
	}
	return nil
}

// Key changes when the installed files may.
func (i *Installer) Key() (string, error) {
	return i.inputs.digest(i.Project.Image.Dependencies, i.Platform, i.sites[0].runsScripts(), i.Project.Place(), i.sites[0].hasESMLoader())
}

// Install fills an empty folder.
func (i *Installer) Install(ctx context.Context, dir string) error {
	if err := i.inputs.write(dir); err != nil {
		return err
	}
	var dropped []string
	for _, s := range i.sites {
		foreign, err := s.install(ctx, s, dir)
		if err != nil {
			return err
		}
		dropped = append(dropped, foreign...)
	}
	if err := i.tidy(ctx, dir); err != nil {
		return err
	}
	binaries, err := dropForeignBinaries(ctx, i.Request, dir)
	if err != nil {
		return err
	}
	list, _ := json.Marshal(append(dropped, binaries...)) // strings always encode
	return os.WriteFile(filepath.Join(dir, droppedName), list, 0o600)
}

// Files lists the install, and compares it with the project's own.
func (i *Installer) Files(ctx context.Context, dir string, drift *install.Drift) (tree.Entries, error) {
	all, err := tree.Walk(ctx, dir, tree.Rules{Omit: []string{droppedName}})
	if err != nil {
		return nil, err
	}
	c := &comparison{Request: i.Request, Drift: drift, dir: dir, files: slices.DeleteFunc(all.Entries, isLeftover), sites: i.sites}
	if err := c.run(ctx); err != nil {
		return nil, err
	}
	i.needs = c.needs
	return c.files, nil
}

// Needs lists the local packages that Files found links to.
func (i *Installer) Needs() []string { return i.needs }

// Replaces names the node_modules of every local package, and what Yarn and pnpm keep beside the lockfile.
func (i *Installer) Replaces() (rules tree.Rules) {
	for name := range i.inputs.files {
		if path.Base(name) == monorepo.ManifestName {
			rules.Omit = append(rules.Omit, path.Join(path.Dir(name), "node_modules"))
		}
	}
	for _, s := range i.sites {
		for _, name := range append([]string{"node_modules"}, s.own...) {
			rules.Omit = append(rules.Omit, path.Join(s.place, name))
		}
		for _, use := range s.uses {
			folder, _ := i.Project.InContext(use.Dir)
			rules.Omit = append(rules.Omit, path.Join(folder, "node_modules"))
		}
	}
	slices.Sort(rules.Omit)
	rules.Omit = slices.Compact(rules.Omit)
	return rules
}

// isLeftover is true of what was staged for the package manager, and of the folders that were made for that.
func isLeftover(entry *tree.Entry) bool {
	_, dependency := tree.PackageOf(entry.Path)
	return !dependency && !slices.Contains([]string{project.PnPName, project.PnPLoaderName, pnpData}, path.Base(entry.Path))
}

// tidy removes all that the image does not take, and all trace of where the install was made.
func (i *Installer) tidy(ctx context.Context, dir string) error {
	var unwanted []string
	for _, s := range i.sites {
		for _, state := range s.state {
			found, _ := fs.Glob(os.DirFS(filepath.Join(dir, s.place)), state) // the patterns are valid
			for _, name := range found {
				unwanted = append(unwanted, path.Join(s.place, name))
			}
		}
	}
	if err := removeAll(dir, unwanted); err != nil {
		return err
	}
	all, err := tree.Walk(ctx, dir, tree.Rules{})
	if err != nil {
		return err
	}
	for _, entry := range all.Entries {
		switch {
		case isLeftover(entry):
			// A folder stays, as a link may lead to it.
			if !entry.Mode.IsDir() {
				err = os.Remove(entry.Source())
			}
		case strings.HasSuffix(path.Dir(entry.Path), "node_modules/.bin") && entry.Mode.IsRegular():
			err = relocateShim(entry.Source(), dir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// relocateShim is for pnpm's, which name the folder that they were made in.
func relocateShim(shim, dir string) error {
	text, err := os.ReadFile(shim)
	if err != nil {
		return err
	}
	return os.WriteFile(shim, install.Relocate(text, dir), 0o700)
}

func removeAll(dir string, names []string) error {
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
