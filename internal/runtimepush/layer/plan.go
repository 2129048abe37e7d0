// Package layer divides an image's files into layers, and packs each one.
package layer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/bits"
	"path"
	"slices"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Spec is a layer that is yet to be packed.
type Spec struct {
	// Name tells a person what is in it.
	Name    string
	Entries tree.Entries
}

// Plan divides the entries so that a small change touches a small layer. The
// layers that change least come first. There are at most 65.
//
// Without byDistribution, Python's packages are known only by their folders in site-packages.
func Plan(entries tree.Entries, byDistribution bool) []Spec {
	packages, app := map[string]tree.Entries{}, map[string]tree.Entries{}
	var lockfiles tree.Entries
	var packagesSize int64
	for _, entry := range entries {
		folder, dependency := tree.PackageOf(entry.Path)
		if byDistribution {
			folder, dependency = cmp.Or(entry.Distribution, folder), dependency || path.Base(entry.Path) == "uv.lock"
		}
		switch {
		case folder != "":
			packages[folder] = append(packages[folder], entry)
			packagesSize += entry.Size
		case dependency || slices.Contains([]string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock"}, entry.Path):
			lockfiles = append(lockfiles, entry)
		default:
			app[entry.Path] = tree.Entries{entry}
		}
	}
	// A power of two, so that it rarely moves when the dependencies do.
	grain := max(2<<20, ceilPowerOfTwo(packagesSize/32))
	specs := division{name: "dependencies", large: grain / 2, maxLarge: 16, shared: grain, maxShared: 32}.divide(packages)
	if len(lockfiles) > 0 {
		specs = append(specs, Spec{Name: "lockfiles", Entries: lockfiles})
	}
	return append(specs, division{name: "app", large: 256 << 10, maxLarge: 8, shared: 256 << 10, maxShared: 8}.divide(app)...)
}

// division gives the largest units a layer each, and spreads the rest over
// shared layers by a hash of the name, so that no unit moves because another changed.
type division struct {
	name                string
	large, shared       int64
	maxLarge, maxShared int
}

func (d division) divide(units map[string]tree.Entries) []Spec {
	var specs []Spec
	for _, name := range d.largest(units) {
		specs = append(specs, Spec{Name: name, Entries: units[name]})
		delete(units, name)
	}
	var rest int64
	for _, unit := range units {
		rest += unit.Size()
	}
	shared := make([]tree.Entries, min(int64(d.maxShared), ceilPowerOfTwo((rest+d.shared-1)/d.shared)))
	for name, unit := range units {
		i := int(sha256.Sum256([]byte(name))[0]) % len(shared)
		shared[i] = append(shared[i], unit...)
	}
	for i, entries := range shared {
		name := d.name
		if len(shared) > 1 {
			name = fmt.Sprintf("%s %d/%d", name, i+1, len(shared))
		}
		if len(entries) > 0 {
			specs = append(specs, Spec{Name: name, Entries: tree.Merge(entries)})
		}
	}
	return specs
}

// largest returns, in order of name, the units that get a layer of their own.
func (d division) largest(units map[string]tree.Entries) []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(units)), func(name string) bool { return units[name].Size() < d.large })
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(units[b].Size(), units[a].Size()), cmp.Compare(a, b))
	})
	return slices.Sorted(slices.Values(names[:min(len(names), d.maxLarge)]))
}

func ceilPowerOfTwo(n int64) int64 { return 1 << bits.Len64(uint64(max(n, 1)-1)) }
