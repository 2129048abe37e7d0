package node

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/textfile"
)

// With Yarn's Plug'n'Play, a package is an archive in the cache, unless it needs real files and so is unplugged.
const (
	pnpCache     = ".yarn/cache"
	pnpUnplugged = ".yarn/unplugged"
	pnpData      = ".pnp.data.json"
)

// resolved returns the versions that the resolver in root knows, and says of each whether it is read from its archive.
// Yarn names a version as in ms-npm-2.1.3-81ff3cfac1.
func resolved(root string) map[string]bool {
	versions := map[string]bool{}
	for _, name := range []string{project.PnPName, pnpData} {
		text, _ := textfile.ReadLoose(filepath.Join(root, name), monorepo.MaxFileBytes) // either may be absent
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == '"' }) {
			version := versionOf(part)
			versions[version] = versions[version] || version != part
		}
	}
	return versions
}

// versionOf takes from an archive's name the checksum or the cache's version that ends it.
func versionOf(name string) string {
	if !strings.HasSuffix(name, ".zip") {
		return name
	}
	return name[:max(0, strings.LastIndex(name, "-"))]
}

// unusedArchives lists those that nothing reads at run time.
func unusedArchives(root string) []string {
	versions := resolved(root)
	if len(versions) == 0 {
		return []string{pnpCache}
	}
	archives, _ := fs.Glob(os.DirFS(root), pnpCache+"/*.zip") // the pattern is valid
	return slices.DeleteFunc(archives, func(archive string) bool { return versions[versionOf(path.Base(archive))] })
}

// comparePnP holds the archives to those that the project's own resolver names. Yarn has checked their content.
func (c *comparison) comparePnP(s *site) {
	for _, use := range s.uses {
		if !use.ByFile {
			c.need(use.Dir)
		}
	}
	here := resolved(s.Root.Dir)
	if len(here) == 0 {
		return
	}
	c.compared = true
	for _, archive := range c.files.Under(path.Join(s.place, pnpCache)) {
		version := versionOf(path.Base(archive.Path))
		// A local folder's version is a hash of its files, of which the image may have fewer.
		if _, known := here[version]; !known && !strings.Contains(version, "-file-") {
			version = version[:max(0, strings.LastIndex(version, "-"))]
			name, _, _ := strings.Cut(version, "-npm-")
			c.Refuse(name, "run `yarn install`, and try the brain again", "%s pins %s, which is not what is installed here", s.lockName, version)
		}
	}
}
