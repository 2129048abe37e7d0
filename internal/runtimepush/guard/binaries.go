package guard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
)

func (i Image) checkBinaries() error {
	var found []string
	installed := i.Project.Image.Dependencies != project.DependenciesNone
	_, stranded := scan.Foreign(i.Findings.Binaries, i.Platform)
	entrypoint, _ := i.lookPath(i.Project.Command[0])
	for _, binary := range stranded {
		// checkCommand has judged the entrypoint, by its loader rather than by its C library.
		if project.AppDir+"/"+binary.Path != i.resolve(entrypoint) && !i.allowed(i.Project.Image.Allow.Binaries, binary.Path) {
			found, installed = append(found, i.wrongPlatform(binary)), installed && i.Source.Entries.Find(binary.Path) == nil
		}
	}
	if installed {
		return refuse(found, "use a version of the package, or a base, for which it has a build, or have its generator make one for the target; "+
			"if the package can do without the file, list it under image.allow.binaries")
	}
	return refuse(found, "build or install it for the image's platform (`build:` gets OC_TARGET_OS and OC_TARGET_ARCH, and image.dependencies "+
		"installs for the target), or list it in %s; if it never runs, list it under image.allow.binaries", i.ignoreFile())
}

func (i Image) wrongPlatform(binary scan.Binary) string {
	return fmt.Sprintf("%s is a binary for %s, but the image is for %s", binary.Path, binary.Platform, i.Platform)
}

// warnOfSpareBinaries names the builds for the other C library that stand beside the right
// ones as packages of their own. Some SDKs take the first that they find.
func (i Image) warnOfSpareBinaries(warn func(string)) {
	spare, _ := scan.Foreign(i.Findings.Binaries, i.Platform)
	var found []string
	for _, binary := range spare {
		folder := binary.Package()
		served := func(other scan.Binary) bool { return other.Package() == folder && other.RunsOn(i.Platform) }
		if folder != "" && binary.Arch == i.Platform.Arch && !slices.ContainsFunc(i.Findings.Binaries, served) && !i.allowed(i.Project.Image.Allow.Binaries, binary.Path) {
			found = append(found, fmt.Sprintf("%s (%s)", folder, cmp.Or(binary.Libc, binary.OS)))
		}
	}
	if slices.Sort(found); len(found) > 0 {
		warn(fmt.Sprintf("packed, though they cannot run on %s, and a package that tries one first will fail: %s; "+
			"set image.dependencies to install for the image, or list them in %s", i.Platform, phrase.Some(slices.Compact(found)), i.ignoreFile()))
	}
}
