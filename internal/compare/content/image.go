package content

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/layer"
)

// builtByOC starts the history entry of each layer that a build adds.
const builtByOC = "oc runtime build: "

// image is what a manifest and a config tell, with no layer read.
type image struct {
	config *v1.ConfigFile
	layers []v1.Descriptor
	// home is the position of the layer that a build puts on the base, or -1.
	home int
}

func describe(ctx context.Context, from v1.Image) (*image, error) {
	manifest, err := from.Manifest()
	if err != nil {
		return nil, err
	}
	config, err := from.ConfigFile()
	if err != nil {
		return nil, err
	}
	if len(config.RootFS.DiffIDs) != len(manifest.Layers) {
		return nil, fmt.Errorf("its manifest has %d layers, and its config %d", len(manifest.Layers), len(config.RootFS.DiffIDs))
	}
	// Its name in the history would not do, since a large file's layer is named after the file.
	home, err := layer.Archive(layer.Home).DiffID(ctx)
	if err != nil {
		return nil, err
	}
	described := &image{config: config, layers: manifest.Layers, home: -1}
	for position, diffID := range config.RootFS.DiffIDs {
		// The last counts, since the base may be a build too.
		if diffID == home {
			described.home = position
		}
	}
	return described, nil
}

func (i *image) size() (total int64) {
	for _, descriptor := range i.layers {
		total += descriptor.Size
	}
	return total
}

// ownLayersNotIn goes by uncompressed content, so a layer that a copy compressed anew is still shared.
func (i *image) ownLayersNotIn(other *image) []v1.Hash {
	var digests []v1.Hash
	for position := i.home + 1; position < len(i.layers); position++ {
		if !slices.Contains(other.config.RootFS.DiffIDs, i.config.RootFS.DiffIDs[position]) {
			digests = append(digests, i.layers[position].Digest)
		}
	}
	return digests
}

func (i *image) hasForeignLayers() bool {
	steps := slices.DeleteFunc(slices.Clone(i.config.History), func(step v1.History) bool { return step.EmptyLayer })
	return i.home < 0 || len(steps) != len(i.layers) ||
		slices.ContainsFunc(steps[i.home:], func(step v1.History) bool { return !strings.HasPrefix(step.CreatedBy, builtByOC) })
}

func (i *image) baseLayers() []v1.Hash { return i.config.RootFS.DiffIDs[:max(i.home, 0)] }

func changedBase(a, b *image) *Pair[string] {
	if slices.Equal(a.baseLayers(), b.baseLayers()) {
		return nil
	}
	return &Pair[string]{a.baseName(), b.baseName()}
}

// baseName makes do without the base's REF, which an image does not record. The
// official bases say what they hold in variables such as NODE_VERSION.
func (i *image) baseName() string {
	switch i.home {
	case -1:
		return "unknown"
	case 0:
		return project.Scratch
	}
	name := fmt.Sprintf("layers %.6x", sha256.Sum256(fmt.Append(nil, i.baseLayers())))
	declared, _ := runtimeSettings(i.config) // without them, every variable may be the base's
	var versions []string
	for _, variable := range i.config.Config.Env {
		key, _, _ := strings.Cut(variable, "=")
		if _, own := declared["env."+key]; !own && strings.HasSuffix(key, "_VERSION") {
			versions = append(versions, variable)
		}
	}
	if len(versions) > 0 {
		name += " (" + strings.Join(versions, ", ") + ")"
	}
	return name
}
