package python

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// comparison holds a clean install to the project's .venv.
type comparison struct {
	*Installer
	outcome
	drift *install.Drift
	clean map[string]*distribution
	// files are those of the project's .venv, and owners has the packages there that list each.
	files  tree.Entries
	owners map[string][]*distribution
}

func (c *comparison) run(ctx context.Context) (err error) {
	if c.dev.minor != "" && c.dev.minor != c.Python.Minor() {
		c.drift.Notices = append(c.drift.Notices, fmt.Sprintf("dev runs Python %s, and the image %s", c.dev.minor, c.Python.Minor()))
	}
	if c.files, err = c.dev.list(ctx, c.venv); err != nil {
		return err
	}
	c.owners = map[string][]*distribution{}
	for _, d := range c.dev.sorted() {
		for place := range d.files {
			c.owners[place] = append(c.owners[place], d)
		}
	}
	for _, d := range c.dev.sorted() {
		if clean := c.clean[d.name]; clean != nil && c.sameRelease(d, clean) {
			if err := c.carryEdits(d, clean); err != nil {
				return err
			}
		}
	}
	if err := c.carryLocals(ctx); err != nil {
		return err
	}
	c.carryAdditions()
	c.checkCommand()
	c.warnOfUndeclared()
	return c.followPaths()
}

func (c *comparison) inImage(name string) bool {
	return c.clean[name] != nil || slices.Contains(c.Locals, name)
}

// sameRelease reports whether a package is the same in both, but for its platform, and says so if not.
func (c *comparison) sameRelease(dev, clean *distribution) bool {
	switch {
	case dev.version != clean.version && slices.Contains(c.pins[dev.name], dev.version):
		c.drift.Warn(dev.name, "dev runs %s %s, and the image gets %s, as the project asks for its platform and Python", dev.name, dev.version, clean.version)
	case dev.version != clean.version:
		c.drift.Refuse(dev.name, c.sync(), "dev runs %s %s, but the image would get %s", dev.name, dev.version, clean.version)
	case dev.direct.built() || !isSeed(dev.name) && !sameFiles(dev, clean) && slices.Equal(dev.tags(), clean.tags()):
		c.drift.Refuse(dev.name, "declare the source that it was installed from, or delete .venv and "+c.sync(),
			"dev runs another build of %s %s than the image would get", dev.name, dev.version)
	default:
		return true
	}
	return false
}

// isSeed knows the tools that a new environment may come with, in builds of the system's own.
func isSeed(name string) bool {
	return slices.Contains([]string{"pip", "setuptools", "wheel", "uv"}, name)
}

// sameFiles goes by the hashes that the wheels were published with.
func sameFiles(dev, clean *distribution) bool {
	for place, f := range clean.files {
		if f.Hash != "" && !clean.inInfo(f) && dev.files[place].Hash != "" && dev.files[place].Hash != f.Hash {
			return false
		}
	}
	return true
}

// carryEdits finds the files of a package that were changed or removed since they were installed.
func (c *comparison) carryEdits(dev, clean *distribution) error {
	var present, edited tree.Entries
	var removed []string
	for _, place := range slices.Sorted(maps.Keys(dev.files)) {
		_, shipped := clean.files[place]
		switch entry := c.files.Find(place); {
		case dev.isNote(dev.files[place]):
		case entry != nil:
			present = append(present, entry)
		case shipped && !exists(dev.files[place].source):
			removed = append(removed, place)
		}
	}
	err := c.drift.Compare(present, func() (bool, error) {
		for _, entry := range present {
			if intact, err := c.intact(entry.Path); err != nil {
				return false, err
			} else if !intact {
				edited = append(edited, entry)
			}
		}
		return len(edited) == 0, nil
	})
	for _, entry := range present {
		samePublished := clean.files[entry.Path].Hash == dev.files[entry.Path].Hash
		switch {
		case !samePublished && slices.Contains(edited, entry):
			c.drift.Refuse(dev.name, "make the change in a wheel of your own, or delete .venv and "+c.sync(),
				"%s was changed in .venv, and cannot be carried over, as the image's %s has another such file or none", dev.files[entry.Path].Path, dev.name)
		case samePublished && slices.Contains(c.Tainted, entry.Path) && !slices.Contains(edited, entry):
			c.drift.Carried = append(c.drift.Carried, entry)
		}
	}
	c.drift.Amend(dev.name, edited, removed)
	return err
}

// intact reports whether a file of .venv is as one of the packages that list it has it.
func (c *comparison) intact(place string) (bool, error) {
	for _, owner := range c.owners[place] {
		if intact, err := owner.files[place].intact(); intact || err != nil {
			return intact, err
		}
	}
	return false, nil
}

// carryAdditions takes the files that no package lists. One in the folder of a package that the image lacks stays behind with it.
func (c *comparison) carryAdditions() {
	site := c.venv.site() + "/"
	holders := map[string]string{}
	for _, d := range c.dev.sorted() {
		for place := range d.files {
			for folder := path.Dir(place); strings.HasPrefix(folder, site) && holders[folder] != d.name; folder = path.Dir(folder) {
				if !c.inImage(holders[folder]) {
					holders[folder] = d.name
				}
			}
		}
	}
	for _, entry := range c.files {
		if c.owners[entry.Path] != nil || strings.Contains(entry.Path, ".dist-info/") {
			continue
		}
		holder := ""
		for folder := entry.Path; holder == "" && strings.HasPrefix(folder, site); folder = path.Dir(folder) {
			holder = holders[folder]
		}
		if holder == "" {
			holder, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(entry.Path, site), c.venv.dir+"/"), "/")
		} else if !c.inImage(holder) {
			continue
		}
		// It may be a link in the place of a folder.
		c.drift.Amend(holder, tree.Entries{entry}, []string{entry.Path})
	}
}

// checkCommand refuses a program, or a module after -m, that only a development package has.
func (c *comparison) checkCommand() {
	words := c.Project.CommandWords()
	places := []string{path.Join(c.venv.dir, "bin", words[0])}
	if at := slices.Index(words, "-m"); at >= 0 && at+1 < len(words) {
		module := path.Join(c.venv.site(), strings.ReplaceAll(words[at+1], ".", "/"))
		places = append(places, module+".py", module+"/__main__.py")
	}
	for _, place := range places {
		if owners := c.owners[place]; len(owners) == 1 && !c.inImage(owners[0].name) {
			c.drift.Refuse(owners[0].name, "declare it among the project's dependencies", "the command runs %s, which is not among the production dependencies", owners[0].name)
		}
	}
}

func (c *comparison) warnOfUndeclared() {
	declared := slices.Clone(c.declared)
	for name := range c.dev.packages {
		if c.inImage(name) || c.drift.Allow.Match(name) || isSeed(name) {
			declared = append(declared, requirement{name: name})
		}
	}
	reached := c.dev.reach(declared)
	var undeclared []string
	for _, d := range c.dev.sorted() {
		if !reached[d.name] {
			undeclared = append(undeclared, d.name)
		} else if !c.inImage(d.name) && slices.Contains(c.optional, d.name) {
			c.drift.Warn(d.name, "%s is in .venv and not in the image, which gets no extra of the project; "+
				"move it to the dependencies, or list it under image.allow.dependencies", d.name)
		}
	}
	if len(undeclared) > 0 {
		c.drift.Warnings = append(c.drift.Warnings, "in .venv and not in the image, as the project does not declare them: "+
			phrase.Some(undeclared)+"; declare those that the brain needs, and list the others under image.allow.dependencies")
	}
	if c.dev.open {
		c.drift.Warn(project.VenvName, ".venv also sees this machine's own packages, which the image lacks; make it without --system-site-packages")
	}
}

// warnOfFloating names the packages whose versions were whatever the index had.
func (c *comparison) warnOfFloating() {
	var floating []string
	for _, name := range slices.Sorted(maps.Keys(c.clean)) {
		if c.pins[name] == nil && (c.dev == nil || c.dev.packages[name] == nil) && !c.drift.Allow.Match(name) {
			floating = append(floating, name)
		}
	}
	if len(floating) > 0 {
		c.drift.Warnings = append(c.drift.Warnings, fmt.Sprintf("the build is not reproducible, as neither %s nor .venv gives a version for: %s; pin them with ==",
			project.RequirementsName, phrase.Some(floating)))
	}
}
