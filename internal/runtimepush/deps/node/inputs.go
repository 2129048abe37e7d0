package node

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/oc-runtime/oc/internal/project"
)

// inputs are the files that the package managers are given, by their paths in the context.
type inputs struct {
	project *project.Project
	files   map[string]input
}

// input is a file of the context, unless it has content.
type input struct {
	content []byte
	mode    fs.FileMode
	// byName says that only its being there can change the install.
	byName bool
}

// set takes an absolute path, and passes over one that is outside the context.
func (in *inputs) set(name string, file input) {
	if name, inside := in.project.InContext(name); inside {
		in.files[name] = file
	}
}

func (in *inputs) get(name string) (input, bool) {
	name, _ = in.project.InContext(name)
	file, known := in.files[name]
	return file, known
}

// add takes a file as it is, if there is one.
func (in *inputs) add(name string, byName bool) {
	info, err := os.Stat(name)
	if known, ok := in.get(name); (!ok || known.byName) && err == nil && info.Mode().IsRegular() {
		in.set(name, input{byName: byName, mode: info.Mode() & 0o100})
	}
}

func (in *inputs) digest(settings ...any) (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, settings...) // a hash takes every write
	for _, name := range slices.Sorted(maps.Keys(in.files)) {
		fmt.Fprintf(hash, "\x00%s\x00%o", name, in.files[name].mode) // a hash takes every write
		if in.files[name].byName {
			continue
		}
		if err := in.copy(name, hash); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (in *inputs) write(dir string) error {
	for name, file := range in.files {
		destination := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(destination), 0o700); err != nil {
			return err
		}
		out, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|file.mode)
		if err != nil {
			return err
		}
		if err := errors.Join(in.copy(name, out), out.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (in *inputs) copy(name string, w io.Writer) error {
	if content := in.files[name].content; content != nil {
		_, err := w.Write(content)
		return err
	}
	file, err := os.Open(filepath.Join(in.project.Context(), name))
	if err != nil {
		return err
	}
	defer file.Close() // only read from
	_, err = io.Copy(w, file)
	return err
}
