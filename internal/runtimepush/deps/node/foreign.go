package node

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// dropOtherPlatforms goes by each package's own manifest, since a lockfile may not know its C library.
func (s *site) dropOtherPlatforms(ctx context.Context, dir string) ([]string, error) {
	dropped, _, err := s.dropPackages(ctx, dir, func(_ string, manifest monorepo.Manifest) bool { return !suits(s.Request, manifest) })
	return dropped, err
}

// dropPackages gives unwanted each one's folder from the site's root. It returns paths from dir.
func (s *site) dropPackages(ctx context.Context, dir string, unwanted func(folder string, manifest monorepo.Manifest) bool) (dropped []string, kept map[string]monorepo.Manifest, err error) {
	installed, err := tree.Walk(ctx, dir, tree.Rules{Start: s.place})
	if err != nil {
		return nil, nil, err
	}
	kept = map[string]monorepo.Manifest{}
	for _, folder := range packageFolders(installed.Entries) {
		manifest, _ := monorepo.ReadManifest(filepath.Join(dir, folder)) // what cannot be read names no platform
		if unwanted(strings.TrimPrefix(folder, s.place+"/"), manifest) {
			dropped = append(dropped, folder)
		} else {
			kept[folder] = manifest
		}
	}
	maps.DeleteFunc(kept, func(folder string, _ monorepo.Manifest) bool { return isUnder(folder, dropped) })
	return dropped, kept, removeAll(dir, dropped)
}

func packageFolders(files tree.Entries) (folders []string) {
	for _, file := range files {
		if path.Base(file.Path) == monorepo.ManifestName {
			if folder, _ := tree.PackageOf(file.Path); folder == path.Dir(file.Path) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// isUnder reports whether a path is one of the others, or inside one.
func isUnder(name string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return other == "." || name == other || strings.HasPrefix(name, other+"/") })
}

func suits(r install.Request, manifest monorepo.Manifest) bool {
	return accepts(manifest.OS, r.Platform.OS) && accepts(manifest.CPU, cpu(r)) && accepts(manifest.Libc, r.Libc())
}

// accepts applies npm's rule: a list may name what it wants, and with "!" what it does not.
func accepts(declared any, value string) bool {
	names := monorepo.Strings(declared)
	wanted := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "!") || name == "" })
	return !slices.Contains(names, "!"+value) && (len(wanted) == 0 || slices.Contains(wanted, value) || slices.Contains(wanted, "any"))
}

// namedFor reports whether a package's name says that it is the build for the target.
func namedFor(r install.Request, name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("@/-_.", r) })
	has := func(spellings ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(spellings, word) })
	}
	onCPU := has("x64", "amd64") || strings.Contains(name, "x86_64")
	if r.Platform.Arch == "arm64" {
		onCPU = has("arm64", "aarch64", "arm64v8")
	}
	otherLibc := has("musl", "linuxmusl")
	if r.Libc() == scan.Musl {
		otherLibc = has("gnu", "glibc")
	}
	return onCPU && has("linux", "linuxmusl") && !otherLibc
}

// dropForeignBinaries removes what packages bundle for other platforms. A
// binary that the target may need a build of stays, for the guard to report.
func dropForeignBinaries(ctx context.Context, r install.Request, dir string) ([]string, error) {
	installed, err := tree.Walk(ctx, dir, tree.Rules{})
	if err != nil {
		return nil, err
	}
	findings, err := scan.Files(ctx, installed.Entries)
	if err != nil {
		return nil, err
	}
	target := r.Platform
	target.Libc = r.Libc()
	spare, stranded := scan.Foreign(findings.Binaries, target)
	var unwanted []string
	for _, binary := range spare {
		unwanted = append(unwanted, binary.Path)
	}
	for _, binary := range stranded {
		if binary.OS != target.OS && scan.NamedForOtherSystem(binary.Path) {
			unwanted = append(unwanted, binary.Path)
		}
	}
	return unwanted, removeAll(dir, unwanted)
}
