package runtimepush

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/runtimepush/layer"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// layersAtOnce is enough to keep the cores busy while one layer waits for small files or the network.
const layersAtOnce = 3

// layerRecord is what the cache knows of the last layer that had a shape.
type layerRecord struct {
	Stamps   string        `json:"stamps"`
	DiffID   v1.Hash       `json:"diff_id"`
	Blob     cache.Blob    `json:"blob"`
	Findings scan.Findings `json:"findings"`
}

// plannedLayer has its findings once it is surveyed, and its blob once it is packed.
type plannedLayer struct {
	layerRecord
	name    string
	archive layer.Archive
	size    int64
	// key is that of its record.
	key    string
	cached bool
	// installed says that all its files are in the cache, where they stay as they are.
	installed bool
}

// surveyLayers finds out which layers are in the cache, and what is in the others.
func (j *job) surveyLayers(ctx context.Context, files appFiles, base *base) ([]*plannedLayer, error) {
	if err := files.entries.MarkDistributions(); err != nil {
		return nil, err
	}
	home := &plannedLayer{name: "home", archive: layer.Home, key: "home"}
	home.cached = j.recall(home)
	layers := []*plannedLayer{home}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for _, spec := range layer.Plan(files.entries, base.pythonLayers || j.Project.Image.Dependencies.IsPython()) {
		planned := &plannedLayer{name: spec.Name, archive: spec.Archive, size: spec.Entries.Size()}
		planned.installed = !slices.ContainsFunc(spec.Entries, func(file *tree.Entry) bool { return !j.Cache.IsInstalled(file.Source()) })
		layers = append(layers, planned)
		group.Go(func() (err error) {
			planned.key = spec.Shape()
			stamps := spec.Stamps(files.listed)
			if planned.cached, err = j.stillHolds(ctx, planned, stamps); planned.cached || err != nil {
				return err
			}
			planned.Stamps = stamps
			planned.Findings, err = scan.Files(ctx, spec.Entries)
			return err
		})
	}
	return layers, group.Wait()
}

func (j *job) recall(planned *plannedLayer) bool {
	return j.Cache.Load(cache.Layers, planned.key, &planned.layerRecord) && j.Cache.Has(planned.Blob)
}

// stillHolds reports whether the cache has the layer. As git does, it trusts
// stamps that match, and otherwise compares the content.
func (j *job) stillHolds(ctx context.Context, planned *plannedLayer, stamps string) (bool, error) {
	if !j.recall(planned) {
		return false, nil
	}
	if stamps != "" && stamps == planned.Stamps {
		return true, nil
	}
	if diffID, err := planned.archive.DiffID(ctx); diffID != planned.DiffID || err != nil {
		return false, err
	}
	planned.Stamps = stamps
	return true, j.Cache.Store(cache.Layers, planned.key, planned.layerRecord)
}

// packLayers packs those that are not cached, the largest first.
func (j *job) packLayers(ctx context.Context, layers []*plannedLayer) error {
	missing := slices.DeleteFunc(slices.Clone(layers), func(planned *plannedLayer) bool { return planned.cached })
	slices.SortStableFunc(missing, func(a, b *plannedLayer) int { return cmp.Compare(b.size, a.size) })
	meter := &packingMeter{observer: j.Observer}
	for _, planned := range missing {
		meter.total += planned.size
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(layersAtOnce)
	for _, planned := range missing {
		group.Go(func() error { return j.pack(ctx, planned, meter) })
	}
	return group.Wait()
}

func (j *job) pack(ctx context.Context, planned *plannedLayer, meter io.Writer) (err error) {
	metered := layer.Archive(func(ctx context.Context, w io.Writer) error { return planned.archive(ctx, io.MultiWriter(w, meter)) })
	planned.Blob, err = j.Cache.WriteBlob(func(file io.Writer) (err error) {
		planned.DiffID, err = metered.Pack(ctx, file)
		return err
	})
	if err != nil {
		return err
	}
	if j.packed != nil {
		j.packed(planned.Blob)
	}
	return j.Cache.Store(cache.Layers, planned.key, planned.layerRecord)
}

// packingMeter counts tar bytes, which run a little ahead of the files' sizes.
type packingMeter struct {
	observer Observer
	total    int64
	done     atomic.Int64
}

func (m *packingMeter) Write(p []byte) (int, error) {
	m.observer.Progress(Packing, min(m.done.Add(int64(len(p))), m.total), m.total)
	return len(p), nil
}
