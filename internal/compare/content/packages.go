package content

import (
	"cmp"
	"slices"

	"github.com/oc-runtime/oc/internal/runtimepush/scan"
)

// Package is one installed copy that differs. Other copies of the same name have
// a Package of their own if they differ too, and otherwise none.
type Package struct {
	Name string `json:"name"`
	// Kind is npm, pypi or golang.
	Kind string `json:"kind"`
	// A and B are versions. One is empty if the copy was Added or Removed.
	A      string `json:"a"`
	B      string `json:"b"`
	Change Change `json:"change"`
	// Path is its folder, or the program that holds a Go module: in B, unless it was Removed.
	Path string `json:"path"`
	// Files counts its files that differ. A Go module has none.
	Files int `json:"files"`
}

// changedPackages pairs copies of one name, the likeliest pairs first.
func changedPackages(a, b []*installation) (changed []Package) {
	for _, side := range [][]*installation{a, b} {
		slices.SortFunc(side, func(x, y *installation) int {
			return cmp.Or(cmp.Compare(x.place, y.place), cmp.Compare(x.version, y.version))
		})
	}
	for _, likeness := range []func(*installation) string{
		func(i *installation) string { return i.place },
		func(i *installation) string { return i.version },
		func(*installation) string { return "" },
	} {
		var pairs []Pair[*installation]
		pairs, a, b = pairUp(a, b, likeness)
		for _, pair := range pairs {
			if p := comparePair(pair.A, pair.B); p.Change != "" {
				changed = append(changed, p)
			}
		}
	}
	for _, gone := range a {
		changed = append(changed, Package{Name: gone.name, Kind: gone.kind, A: gone.version, Change: Removed, Path: gone.place, Files: len(gone.changed)})
	}
	for _, come := range b {
		changed = append(changed, Package{Name: come.name, Kind: come.kind, B: come.version, Change: Added, Path: come.place, Files: len(come.changed)})
	}
	slices.SortStableFunc(changed, func(x, y Package) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name), cmp.Compare(x.Path, y.Path))
	})
	return changed
}

func pairUp(a, b []*installation, likeness func(*installation) string) (pairs []Pair[*installation], restA, restB []*installation) {
	keyOf := func(i *installation) [3]string { return [3]string{i.kind, i.name, likeness(i)} }
	waiting, paired := map[[3]string][]*installation{}, map[*installation]bool{}
	for _, installed := range a {
		waiting[keyOf(installed)] = append(waiting[keyOf(installed)], installed)
	}
	for _, installed := range b {
		like := waiting[keyOf(installed)]
		if len(like) == 0 {
			restB = append(restB, installed)
			continue
		}
		pairs = append(pairs, Pair[*installation]{like[0], installed})
		waiting[keyOf(installed)], paired[like[0]] = like[1:], true
	}
	return pairs, slices.DeleteFunc(a, func(i *installation) bool { return paired[i] }), restB
}

// comparePair leaves Change empty if there is none.
func comparePair(a, b *installation) Package {
	p := Package{Name: b.name, Kind: b.kind, A: a.version, B: b.version, Path: b.place}
	for _, name := range keysOfBoth(a.changed, b.changed) {
		if inA, inB := a.changed[name], b.changed[name]; inA == nil || inB == nil || *inA != *inB {
			p.Files++
		}
	}
	switch {
	case a.version != b.version:
		p.Change = Changed
	case p.Files > 0:
		p.Change = Patched
	// A program that moved is listed itself, and its modules would add nothing.
	case a.place != b.place && b.kind != scan.Go:
		p.Change = Moved
	}
	return p
}
