package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// objects is a folder of files that are named by their content's SHA-256.
type objects string

const objectsName = "objects"

func (w *Writer) objects() objects { return objects(filepath.Join(w.Dir, objectsName)) }

func (o objects) add(content io.Reader) (name string, err error) {
	file, err := os.CreateTemp(string(o), "partial-")
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), content)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	name = hex.EncodeToString(hash.Sum(nil))
	return name, os.Rename(file.Name(), filepath.Join(string(o), name))
}

func (o objects) copyTo(target io.Writer, name string) error {
	file, err := os.Open(filepath.Join(string(o), name))
	if err != nil {
		return err
	}
	defer file.Close() // it is only read
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(target, hash), file); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != name {
		return fmt.Errorf("%s is damaged", file.Name())
	}
	return nil
}

// keepOnly removes what the checkpoint does not need.
func (o objects) keepOnly(files manifest) {
	needed := make(map[string]bool, len(files))
	for _, e := range files {
		needed[e.content] = true
	}
	_ = fsutil.KeepOnly(string(o), needed) // a failure costs only space, and the next turn tries again
}
