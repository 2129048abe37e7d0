package cache

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	documents Kind = "documents"
	// maxDocumentBytes is small, since only a build or a prune brings the cache within its limit.
	maxDocumentBytes = 1 << 20
)

// Documents keeps small things that were read from registries, by their digests.
// It takes no lock and never fails: what it cannot keep or trust is read again.
type Documents struct{ cache *Cache }

// DocumentsIn returns those under OC_HOME. If that is empty, none are kept.
func DocumentsIn(home string) Documents {
	if home == "" {
		return Documents{}
	}
	return Documents{locate(home)}
}

// Load returns the content that has a digest, if it is there and sound.
func (d Documents) Load(digest v1.Hash) ([]byte, bool) {
	if d.cache == nil {
		return nil, false
	}
	path := d.cache.path(documents, digest.Hex)
	content, err := os.ReadFile(path)
	if err != nil || contentDigest(content) != digest {
		return nil, false
	}
	d.cache.use(path)
	return content, true
}

// Store keeps content, if it is small and there is room.
func (d Documents) Store(content []byte) {
	c, digest := d.cache, contentDigest(content)
	if _, kept := d.Load(digest); kept || c == nil || len(content) > maxDocumentBytes {
		return
	}
	draft := c.path(unfinished, rand.Text())
	defer os.Remove(draft) // the next sweep takes what this cannot
	if cmp.Or(os.MkdirAll(c.path(unfinished, ""), 0o700), os.MkdirAll(c.path(documents, ""), 0o700), os.WriteFile(draft, content, 0o600)) == nil {
		_ = c.publish(draft, c.path(documents, digest.Hex), int64(len(content))) // it will be read again
	}
}

func contentDigest(content []byte) v1.Hash {
	hash := sha256.New()
	hash.Write(content)
	return digestOf(hash)
}
