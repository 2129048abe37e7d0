package node

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
)

// checkAbsent judges a dependency that the image lacks. here is where the project has it, if it does.
func (c *comparison) checkAbsent(s *site, from pair, manifest monorepo.Manifest, name, here string) {
	_, optional := manifest.OptionalDependencies[name]
	_, required := manifest.Dependencies[name]
	importer, isLocal := cmp.Or(manifest.Name, from.image), !isInstalled(from.image)
	var installed monorepo.Manifest
	if here != "" {
		installed, _ = monorepo.ReadManifest(here) // Yarn leaves an empty folder for a package of another platform
	}
	switch isPeer := !optional && !required; {
	case optional && (installed.Name == "" || !suits(c.Request, installed)):
	case isPeer && (here == "" || manifest.PeerDependenciesMeta[name].Optional):
	case isPeer && isLocal:
		c.Refuse(name, "add it to the dependencies of "+importer, "%s needs the peer %s, which only development dependencies provide", importer, name)
	case isPeer:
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
