// Package content lists what differs between two images: base, size, packages,
// files and settings.
//
// A build puts each file, and each package's folder, in exactly one layer. So
// whatever differs is in the layers that only one image has, and no other is opened.
package content

import (
	"context"
	"fmt"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"
)

// MaxListed is the most items that a list of Changes holds.
const MaxListed = 1000

// Changes lead from image A to image B. Each list is sorted, and none is nil.
type Changes struct {
	// Base is nil if both images have the same.
	Base *Pair[string] `json:"base"`
	// Size is that of the compressed layers, the base's included.
	Size     Pair[int64] `json:"size"`
	Packages []Package   `json:"packages"`
	Files    []File      `json:"files"`
	Settings []Setting   `json:"settings"`
	LeftOut  LeftOut     `json:"left_out"`
	// Inexact says that an image has layers above its base that oc did not build.
	// Those can replace or hide files in layers that were not read.
	Inexact bool `json:"inexact"`
}

// Pair is a value for each image.
type Pair[T any] struct {
	A T `json:"a"`
	B T `json:"b"`
}

// LeftOut counts what each list lacks, beyond MaxListed.
type LeftOut struct {
	Packages int `json:"packages"`
	Files    int `json:"files"`
	Settings int `json:"settings"`
}

// Change says what happened to a file or a package.
type Change string

// Only a package can be Patched, which means that its files changed and its
// version did not, or Moved, which means that only its folder did.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
	Patched Change = "patched"
	Moved   Change = "moved"
)

// Empty reports whether the images hold the same. Size does not count, since it
// can differ by compression alone.
func (c *Changes) Empty() bool {
	return c.Base == nil && len(c.Packages)+len(c.Files)+len(c.Settings) == 0
}

// Compare reads neither a base's layers nor one that both images have.
func Compare(ctx context.Context, a, b v1.Image) (*Changes, error) {
	imageA, err := describe(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("reading the first image: %w", err)
	}
	imageB, err := describe(ctx, b)
	if err != nil {
		return nil, fmt.Errorf("reading the second image: %w", err)
	}
	listA, listB := newListing(), newListing()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return listA.readLayers(ctx, a, imageA.ownLayersNotIn(imageB)) })
	group.Go(func() error { return listB.readLayers(ctx, b, imageB.ownLayersNotIn(imageA)) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	packages, files := foldIntoPackages(changedFiles(listA, listB), listA, listB)

	changes := &Changes{
		Base:    changedBase(imageA, imageB),
		Size:    Pair[int64]{imageA.size(), imageB.size()},
		Inexact: imageA.hasForeignLayers() || imageB.hasForeignLayers(),
	}
	changes.Packages, changes.LeftOut.Packages = bounded(packages)
	changes.Files, changes.LeftOut.Files = bounded(files)
	changes.Settings, changes.LeftOut.Settings = bounded(changedSettings(imageA.config, imageB.config))
	return changes, nil
}

func bounded[T any](all []T) (listed []T, leftOut int) {
	listed = append([]T{}, all[:min(len(all), MaxListed)]...)
	return listed, len(all) - len(listed)
}

// keysOfBoth is sorted.
func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
