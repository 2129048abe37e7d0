package deps

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// maxTextBytes bounds the memory for one generated file. A larger one is carried as it is.
const maxTextBytes = 16 << 20

// amend applies the drift to a clean install. source is the folder that becomes /app.
func amend(ctx context.Context, clean tree.Entries, drift *install.Drift, source string, store *cache.Cache) (tree.Entries, error) {
	if len(drift.Carried)+len(drift.Dropped) == 0 {
		return clean, nil
	}
	carried := slices.CompactFunc(tree.Merge(drift.Carried), func(a, b *tree.Entry) bool { return a.Path == b.Path })
	carried, err := relocate(ctx, carried, source, store)
	gone := map[*tree.Entry]bool{}
	for _, name := range drift.Dropped {
		for _, entry := range append(clean.Under(name), clean.Find(name)) {
			gone[entry] = true
		}
	}
	kept := slices.DeleteFunc(slices.Clone(clean), func(entry *tree.Entry) bool { return gone[entry] || carried.Holds(entry.Path) })
	return tree.Merge(kept, carried), err
}

// relocate swaps the texts that name the project's folder for copies that name /app,
// where they then work, and no longer tie the digest to this machine.
func relocate(ctx context.Context, files tree.Entries, source string, store *cache.Cache) (tree.Entries, error) {
	var moved, others tree.Entries
	hash := sha256.New()
	for _, entry := range files {
		text, err := relocated(entry, source)
		if err != nil {
			return nil, err
		} else if text == nil {
			others = append(others, entry)
			continue
		}
		moved = append(moved, entry)
		fmt.Fprintf(hash, "%q %o %x", entry.Path, entry.Mode, sha256.Sum256(text)) // a hash takes every write
	}
	if len(moved) == 0 {
		return files, nil
	}
	dir, err := store.Install(hex.EncodeToString(hash.Sum(nil)), func(dir string) error {
		for _, entry := range moved {
			text, err := relocated(entry, source)
			if err := cmp.Or(err, os.MkdirAll(filepath.Join(dir, path.Dir(entry.Path)), 0o700), os.WriteFile(filepath.Join(dir, entry.Path), text, entry.Mode)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	copies, err := tree.Walk(ctx, dir, tree.Rules{})
	if err != nil {
		return nil, err
	}
	return tree.Merge(others, copies.Entries), nil
}

// relocated is nil for a file that needs no change.
func relocated(entry *tree.Entry, source string) ([]byte, error) {
	text, err := readText(entry)
	if changed := install.Relocate(text, source); !bytes.Equal(changed, text) {
		return changed, err
	}
	return nil, err
}

// secretsIn searches what is carried. Unlike a published package, it may hold what is the user's.
func secretsIn(carried tree.Entries) (secrets []scan.Secret, err error) {
	for _, entry := range carried {
		text, err := readText(entry)
		if err != nil {
			return nil, err
		}
		if secret, found := scan.FindSecret(entry.Path, text); found {
			secrets = append(secrets, secret)
		}
	}
	return secrets, nil
}

// readText is nil for a binary.
func readText(entry *tree.Entry) (text []byte, err error) {
	if entry.Size == 0 || entry.Size > maxTextBytes {
		return nil, nil
	}
	err = entry.Read(func(file *os.File) error {
		text, err = io.ReadAll(file)
		return err
	})
	if bytes.Contains(text, []byte{0}) {
		return nil, err
	}
	return text, err
}

// refuse makes one error of several, with the first one's hint.
func refuse(refusals []error) error {
	if len(refusals) == 0 {
		return nil
	}
	var lines []string
	for _, refusal := range refusals {
		if !slices.Contains(lines, refusal.Error()) {
			lines = append(lines, refusal.Error())
		}
	}
	return problem.New(problem.Local, "%s", strings.Join(lines, "\n  ")).Hint("%s", problem.HintOf(refusals[0]))
}
