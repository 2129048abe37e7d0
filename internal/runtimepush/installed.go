package runtimepush

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/runtimepush/layer"
)

// installedImage reads a layer of installed packages from their files, which is several times
// faster than inflating its blob. Whoever unpacks a layer holds it to its diff ID, and so gets the same bytes.
type installedImage struct {
	v1.Image
	archives map[v1.Hash]layer.Archive
}

func withInstalledFiles(image v1.Image, layers []*plannedLayer) v1.Image {
	archives := map[v1.Hash]layer.Archive{}
	for _, planned := range layers {
		if planned.installed {
			archives[planned.DiffID] = planned.archive
		}
	}
	return installedImage{image, archives}
}

func (i installedImage) Layers() ([]v1.Layer, error) {
	layers, err := i.Image.Layers()
	if err != nil {
		return nil, err
	}
	layers = slices.Clone(layers)
	for at, packed := range layers {
		diffID, err := packed.DiffID()
		if err != nil {
			return nil, err
		}
		if archive := i.archives[diffID]; archive != nil {
			layers[at] = installedLayer{packed, archive}
		}
	}
	return layers, nil
}

type installedLayer struct {
	v1.Layer
	archive layer.Archive
}

// Uncompressed starts a goroutine, which closing the reader ends.
func (l installedLayer) Uncompressed() (io.ReadCloser, error) {
	reader, writer := io.Pipe()
	go func() {
		// Each write to a pipe is a change of goroutine, and a small file is three of them.
		buffered := bufio.NewWriterSize(writer, 256<<10)
		writer.CloseWithError(cmp.Or(l.archive(context.Background(), buffered), buffered.Flush()))
	}()
	return reader, nil
}
