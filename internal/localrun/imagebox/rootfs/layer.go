package rootfs

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/problem"
)

// The limits of one layer.
const (
	maxEntries   = 1_000_000
	maxFileBytes = 32 << 30
	maxNameBytes = 128 << 20
	// maxPath is Linux's PATH_MAX.
	maxPath = 4096
)

// entriesName is the list in an unpacked layer. The content of entry N is in
// the file named N. The list is a gob, since names need not be UTF-8.
const entriesName = "entries"

// entry is a tar header, less what a sandbox with one user cannot show.
type entry struct {
	// Name is clean, relative, and inside the root.
	Name string
	Type byte
	Mode fs.FileMode
	Link string
}

func badLayer(format string, args ...any) error {
	return problem.New(problem.Local, format, args...).Hint("build the image again, on a base that you trust")
}

// unpackLayer checks the content against diffID, under which other images will find it.
func unpackLayer(ctx context.Context, layer v1.Layer, diffID v1.Hash, dir string) error {
	content, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer content.Close()
	hash := sha256.New()
	stream := bufio.NewReaderSize(io.TeeReader(ctxio.Reader(ctx, content), hash), 256<<10)
	entries, err := unpackFiles(tar.NewReader(stream), dir)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, stream); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != diffID.Hex {
		return badLayer("its content is not the %s that the image's config names", diffID)
	}
	file, err := os.Create(filepath.Join(dir, entriesName))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(entries), file.Close())
}

func unpackFiles(archive *tar.Reader, dir string) ([]entry, error) {
	var entries []entry
	var fileBytes, nameBytes int64
	buffer := make([]byte, 256<<10)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case errors.Is(err, tar.ErrHeader):
			return nil, badLayer("it is not a tar archive")
		case err != nil:
			return nil, err
		}
		e, err := newEntry(header)
		if err != nil {
			return nil, err
		}
		nameBytes += int64(len(header.Name) + len(header.Linkname))
		if len(entries) == maxEntries || header.Size > maxFileBytes-fileBytes || nameBytes > maxNameBytes {
			return nil, badLayer("it holds more than %d entries, %d GiB of files or %d MiB of names", maxEntries, maxFileBytes>>30, maxNameBytes>>20)
		}
		if e.Type == tar.TypeReg {
			fileBytes += header.Size
			if err := writeFile(contentPath(dir, len(entries)), header, archive, buffer); err != nil {
				return nil, err
			}
		}
		entries = append(entries, e)
	}
}

func newEntry(header *tar.Header) (e entry, err error) {
	e = entry{Type: header.Typeflag, Mode: header.FileInfo().Mode().Perm(), Link: header.Linkname}
	if len(header.Name) > maxPath || len(header.Linkname) > maxPath {
		return e, badLayer("the path or link of %.80q is longer than %d bytes", header.Name, maxPath)
	}
	if e.Name, err = insideRoot(header.Name); err != nil {
		return e, err
	}
	switch e.Type {
	case tar.TypeLink:
		e.Link, err = insideRoot(e.Link)
	case tar.TypeGNUSparse:
		e.Type = tar.TypeReg
	}
	return e, err
}

func insideRoot(name string) (string, error) {
	clean := path.Clean(strings.TrimLeft(name, "/"))
	if !filepath.IsLocal(clean) {
		return "", badLayer("the path %q leads out of the image", name)
	}
	return clean, nil
}

func contentPath(layerDir string, index int) string {
	return filepath.Join(layerDir, strconv.Itoa(index))
}

// writeFile keeps the time, by which Python tells whether its compiled files are fresh.
func writeFile(name string, header *tar.Header, content io.Reader, buffer []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// Hiding the file's ReadFrom makes the copy use the buffer, not a new one each time.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, buffer)
	return errors.Join(err, file.Chmod(header.FileInfo().Mode().Perm()|0o400), file.Close(), os.Chtimes(name, header.ModTime, header.ModTime))
}

func readEntries(layerDir string) ([]entry, error) {
	var entries []entry
	file, err := os.Open(filepath.Join(layerDir, entriesName))
	if err == nil {
		defer file.Close() // it is only read
		err = gob.NewDecoder(file).Decode(&entries)
	}
	if err != nil {
		return nil, damagedCache(err)
	}
	return entries, nil
}

func damagedCache(cause error) error {
	return problem.New(problem.Local, "a layer in the cache is damaged: %w", cause).Hint("run `oc runtime cache prune`")
}
