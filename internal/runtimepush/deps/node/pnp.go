package node

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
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

// archiveName has the name by which Yarn knows one version of a package, and then a checksum or the cache's version.
var archiveName = regexp.MustCompile(`([^/"]+-[0-9a-f]{10})-\w+\.zip`)

// unusedArchives lists those that nothing reads at run time.
func unusedArchives(root string) []string {
	files := os.DirFS(root)
	archives, _ := fs.Glob(files, pnpCache+"/*.zip") // the pattern is valid
	if _, err := fs.Stat(files, project.PnPName); err != nil {
		return []string{pnpCache}
	}
	return slices.DeleteFunc(archives, func(archive string) bool {
		match := archiveName.FindStringSubmatch(archive)
		if match == nil {
			return true
		}
		_, err := fs.Stat(files, path.Join(pnpUnplugged, match[1]))
		return err != nil
	})
}

// comparePnP holds the archives to those that the project's own resolver names. Yarn has checked their content.
func (c *comparison) comparePnP(s *site) {
	for _, use := range s.uses {
		if !use.ByFile {
			c.need(use.Dir)
		}
	}
	resolver, _ := textfile.ReadLoose(filepath.Join(s.Root.Dir, project.PnPName), monorepo.MaxFileBytes) // with none, nothing has run
	data, _ := textfile.ReadLoose(filepath.Join(s.Root.Dir, pnpData), monorepo.MaxFileBytes)             // most resolvers hold their data
	if c.compared = c.compared || resolver != ""; resolver == "" {
		return
	}
	// An archive's name, without its end, is also that of its unplugged folder.
	ran := map[string]bool{}
	for _, part := range strings.FieldsFunc(resolver+data, func(r rune) bool { return r == '/' || r == '"' }) {
		if strings.HasSuffix(part, ".zip") {
			part = part[:max(0, strings.LastIndex(part, "-"))]
		}
		ran[part] = true
	}
	for _, archive := range c.files.Under(path.Join(s.place, pnpCache)) {
		if match := archiveName.FindStringSubmatch(archive.Path); match != nil && !ran[match[1]] && !strings.Contains(match[1], "-file-") {
			version := match[1][:strings.LastIndex(match[1], "-")]
			name, _, _ := strings.Cut(version, "-npm-")
			c.Refuse(name, "run `yarn install`, and try the brain again", "%s pins %s, which is not what is installed here", s.lockName, version)
		}
	}
}
