package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
)

// Blob names content in the cache.
type Blob struct {
	Digest v1.Hash `json:"digest"`
	Size   int64   `json:"size"`
}

// WriteBlob stores what produce writes.
func (c *Cache) WriteBlob(produce func(io.Writer) error) (Blob, error) {
	var blob Blob
	err := c.write(func(file *os.File) (string, error) {
		hash := sha256.New()
		if err := produce(io.MultiWriter(hash, file)); err != nil {
			return "", err
		}
		size, err := file.Seek(0, io.SeekCurrent)
		blob = Blob{Digest: digestOf(hash), Size: size}
		return c.path(Blobs, blob.Digest.Hex), err
	})
	return blob, err
}

// KeepBlob stores what download gives, unless the blob is there. Callers that
// want the same one at once share a download, which must verify the digest.
func (c *Cache) KeepBlob(blob Blob, download func() (io.ReadCloser, error)) error {
	_, err, _ := c.downloads.Do(blob.Digest.Hex, func() (any, error) {
		if c.Has(blob) {
			return nil, nil
		}
		content, err := download()
		if err != nil {
			return nil, err
		}
		defer content.Close()
		return c.WriteBlob(func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	})
	return err
}

// Has reports whether the blob is there, at its full size.
func (c *Cache) Has(blob Blob) bool {
	path := c.path(Blobs, blob.Digest.Hex)
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == blob.Size && c.use(path)
}

// OpenBlob reads a blob. If the content turns out not to be what was stored,
// the last read fails and the blob is dropped, so the next build makes it again.
func (c *Cache) OpenBlob(blob Blob) (io.ReadCloser, error) {
	file, err := os.Open(c.path(Blobs, blob.Digest.Hex))
	if err != nil {
		return nil, err
	}
	return &checkedReader{file: file, want: blob, hash: sha256.New()}, nil
}

type checkedReader struct {
	file *os.File
	want Blob
	hash hash.Hash
	read int64
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	r.hash.Write(p[:n])
	r.read += int64(n)
	// A reader that knows the size may never ask for the end of the file.
	if (r.read >= r.want.Size || errors.Is(err, io.EOF)) && digestOf(r.hash) != r.want.Digest {
		if err := unlessGone(os.Remove(r.file.Name())); err != nil {
			return 0, problem.New(problem.Local, "the cached layer %s is damaged: %w", r.want.Digest, err).Hint("remove that file, and run the command again")
		}
		return 0, problem.New(problem.Transient, "the cached layer %s was damaged on disk, and has been removed", r.want.Digest).
			Hint("run the command again")
	}
	return n, err
}

func (r *checkedReader) Close() error { return r.file.Close() }

func digestOf(hash hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(hash.Sum(nil))}
}
