// Package rootfs turns an image's layers into a folder that can be mounted as
// its root.
//
// No name from a layer is resolved on disk. A layer is unpacked once, as
// numbered files and a list of entries. The lists are merged in memory, and the
// tree that results is written with hard links to those files.
package rootfs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/cache"
)

// format starts the name of each folder in the cache. It changes with what
// those folders hold.
const format = "1-"

// Options say what a root needs besides its image.
type Options struct {
	// Folders are made real folders, whatever the image has there. They are absolute.
	Folders []string
	// Files maps absolute paths to content that replaces the image's.
	Files map[string]string
	// OnUnpack, if set, is called for each layer that is not in the cache, from
	// several goroutines.
	OnUnpack func()
}

// Unpack returns the folder with the image's files. It is shared with other
// processes and other images, so nothing may write to it. It lasts for as long
// as the cache is open.
func Unpack(ctx context.Context, store *cache.Cache, image v1.Image, options Options) (string, error) {
	config, err := image.ConfigFile()
	if err != nil {
		return "", err
	}
	layers, err := image.Layers()
	if err != nil {
		return "", err
	}
	// Asking for the layers even when the root is cached keeps them from being
	// pruned as unused, while the next version still needs them.
	unpacked, err := unpackLayers(ctx, store, layers, options.OnUnpack)
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", config.RootFS.DiffIDs, options.Folders, options.Files))
	dir, err := store.Folder(cache.Roots, fmt.Sprintf("%s%x", format, key), func(dir string) error {
		merged, err := merge(unpacked, options)
		if err != nil {
			return err
		}
		return merged.write(ctx, filepath.Join(dir, "root"))
	})
	return filepath.Join(dir, "root"), err
}

func unpackLayers(ctx context.Context, store *cache.Cache, layers []v1.Layer, onUnpack func()) ([]string, error) {
	dirs := make([]string, len(layers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0)+1, 8))
	for i, layer := range layers {
		group.Go(func() error {
			diffID, err := layer.DiffID()
			if err != nil {
				return err
			}
			dirs[i], err = store.Folder(cache.Unpacked, format+diffID.Hex, func(dir string) error {
				if onUnpack != nil {
					onUnpack()
				}
				return unpackLayer(ctx, layer, diffID, dir)
			})
			if err != nil {
				return fmt.Errorf("unpacking layer %d of %d: %w", i+1, len(layers), err)
			}
			return nil
		})
	}
	return dirs, group.Wait()
}

func merge(layerDirs []string, options Options) (*node, error) {
	root := newFolder()
	for i, dir := range layerDirs {
		entries, err := readEntries(dir)
		if err == nil {
			err = root.apply(dir, entries)
		}
		if err != nil {
			return nil, fmt.Errorf("unpacking layer %d of %d: %w", i+1, len(layerDirs), err)
		}
	}
	for _, name := range options.Folders {
		root.force(name)
	}
	for name, content := range options.Files {
		root.force(filepath.Dir(name)).children[filepath.Base(name)] = &node{content: content}
	}
	return root, nil
}
