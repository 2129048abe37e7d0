package registry

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/problem"
)

const (
	indexFile     = "index.json"
	tagAnnotation = "org.opencontainers.image.ref.name"
)

// layoutIndex is a layout's index at one moment. It is shared, so nothing may change it.
type layoutIndex struct {
	v1.IndexManifest
	tagged map[string]v1.Hash
	// file is nil if there was none.
	file fs.FileInfo
}

// index parses the file again only if that has changed, since every look at a tag needs it.
func (l *layout) index() (*layoutIndex, error) {
	l.reading.Lock()
	defer l.reading.Unlock()
	if last := l.lastIndex; last != nil && last.isAt(filepath.Join(l.dir, indexFile)) {
		return last, nil
	}
	index, err := l.readIndex()
	l.lastIndex = index
	return index, err
}

func (i *layoutIndex) isAt(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, i.file) && now.Size() == i.file.Size() && now.ModTime().Equal(i.file.ModTime())
}

// forgetIndex is for writers, who must not miss even a change within one tick of the clock.
func (l *layout) forgetIndex() {
	l.reading.Lock()
	defer l.reading.Unlock()
	l.lastIndex = nil
}

func (l *layout) readIndex() (*layoutIndex, error) {
	if err := l.checkFolder(); err != nil {
		return nil, err
	}
	index := &layoutIndex{
		IndexManifest: v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}},
		tagged:        map[string]v1.Hash{},
	}
	path := filepath.Join(l.dir, indexFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close() // it is only read
	if index.file, err = file.Stat(); err != nil {
		return nil, err
	}
	raw, err := readAll(file, maxDocumentBytes, path)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(raw, &index.IndexManifest); err != nil {
		return nil, problem.New(problem.Local, "%s is damaged: %w", path, err).Hint("restore it, or move the folder away and try again")
	}
	// Of two entries with one tag, the first counts.
	for _, entry := range slices.Backward(index.Manifests) {
		if tag := entry.Annotations[tagAnnotation]; tag != "" {
			index.tagged[tag] = entry.Digest
		}
	}
	return index, nil
}

// tag must be called inside exclusively.
func (l *layout) tag(name string, entry v1.Descriptor) error {
	index, err := l.index()
	if err != nil {
		return err
	}
	defer l.forgetIndex()
	entry.Annotations = map[string]string{tagAnnotation: name}
	next := index.IndexManifest
	next.Manifests = slices.DeleteFunc(slices.Clone(next.Manifests), func(old v1.Descriptor) bool { return old.Annotations[tagAnnotation] == name })
	next.Manifests = append(next.Manifests, entry)
	return l.writeJSON(indexFile, next)
}
