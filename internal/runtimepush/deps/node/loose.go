package node

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/phrase"
)

// notCode matches the hidden folders of node_modules that hold a package manager's stores and leftovers, or a tool's cache.
var notCode = regexp.MustCompile(`^\.(bin|store|staging|ignored.*|pnpm.*|yarn.*|deno|bun|old.*|te?mp|.*cache.*|vite.*|astro|mf|nitro|nuxt|nx|svelte.*|turbo|wrangler|.+-\w{8})$`)

// compareLoose looks at what the project's node_modules hold besides the locked packages.
// A folder that is hidden, as .prisma is, or has no version, is generated code, and is carried. Any other is named.
func (c *comparison) compareLoose(ctx context.Context) error {
	var unlocked []string
	for _, modules := range slices.SortedFunc(maps.Keys(c.modules), func(a, b pair) int { return cmp.Or(cmp.Compare(a.image, b.image), cmp.Compare(a.here, b.here)) }) {
		modules.here = fsutil.RealPath(modules.here)
		for _, name := range foldersIn(modules.here) {
			p := pair{path.Join(modules.image, name), path.Join(modules.here, name)}
			hidden := strings.HasPrefix(name, ".")
			if hidden && (notCode.MatchString(name) || c.isForOthers(name)) ||
				!hidden && (c.files.Holds(p.image) || c.Allow.Match(name) || slices.ContainsFunc(c.sites, func(s *site) bool { return s.names()[name] })) {
				continue
			}
			if !hidden && (!c.compared || wasInstalled(p.here)) {
				unlocked = append(unlocked, name)
			} else {
				found, err := c.changesIn(ctx, p, false)
				if err != nil {
					return err
				}
				c.Amend(name, slices.Concat(found.edited, found.added), found.removed)
			}
		}
	}
	if slices.Sort(unlocked); len(unlocked) > 0 {
		c.Warnings = append(c.Warnings, "not in the image, as they are in node_modules but not in the lockfile: "+phrase.Some(slices.Compact(unlocked))+
			"; add what the brain needs to package.json, or have it generated elsewhere, and remove the rest or list it under image.allow.dependencies")
	}
	return nil
}

func wasInstalled(dir string) bool {
	manifest, _ := monorepo.ReadManifest(dir) // generated code seldom has one
	return manifest.Version != "" || fsutil.RealPath(dir) != dir
}

// isForOthers reports whether a hidden folder is named for a package that is installed here, as .prisma is, and for none in the image.
func (c *comparison) isForOthers(hidden string) bool {
	stem := hidden[1:]
	return monorepo.FindPackage(c.Project.Dir, stem) != "" &&
		!slices.ContainsFunc(packageFolders(c.files), func(folder string) bool { return strings.Contains(nameOf(folder), stem) })
}

// foldersIn lists the names that can be imported from a node_modules.
func foldersIn(modules string) (names []string) {
	files := os.DirFS(modules)
	for _, pattern := range []string{"[^@]*", "@*/[^.]*"} {
		found, _ := fs.Glob(files, pattern) // the patterns are valid
		for _, name := range found {
			if info, err := fs.Stat(files, name); err == nil && info.IsDir() {
				names = append(names, name)
			}
		}
	}
	return names
}

// lockedNames has those of the packages in the lockfile, whatever its format, and of the members, among other words.
func (s *site) lockedNames() map[string]bool {
	names := map[string]bool{}
	for word := range strings.FieldsFuncSeq(s.lockText, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"':,()`, r) }) {
		if isInstalled(word) {
			word = nameOf(word)
		}
		if word = strings.TrimPrefix(word, "/"); word != "" {
			rest, _, _ := strings.Cut(word[1:], "@")
			names[word[:1]+rest] = true
		}
	}
	for _, local := range append([]monorepo.Package{s.Root}, s.Members...) {
		names[local.Name] = true
	}
	return names
}
