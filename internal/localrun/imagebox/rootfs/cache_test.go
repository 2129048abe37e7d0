package rootfs

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/cache"
)

// swappedLayer claims to be one layer, and gives other bytes.
type swappedLayer struct {
	v1.Layer
	content io.Reader
}

func (l swappedLayer) Uncompressed() (io.ReadCloser, error) { return io.NopCloser(l.content), nil }

func TestAnEditUnpacksOnlyItsLayer(t *testing.T) {
	store := openCache(t, t.TempDir())
	var count atomic.Int32
	options := Options{OnUnpack: func() { count.Add(1) }}
	old := must(Unpack(t.Context(), store, imageOf("base=1 | app=1 | deps=1"), options))
	edited := must(Unpack(t.Context(), store, imageOf("base=1 | app=2 | deps=1"), options))
	if count.Load() != 4 {
		t.Errorf("%d layers were unpacked, want 3 and then 1", count.Load())
	}
	if !os.SameFile(must(os.Stat(filepath.Join(old, "deps"))), must(os.Stat(filepath.Join(edited, "deps")))) {
		t.Error("the two roots do not share an unchanged file")
	}
	if listing(old) != "app=1 base=1 deps=1" || listing(edited) != "app=2 base=1 deps=1" {
		t.Errorf("the roots are %q and %q", listing(old), listing(edited))
	}
}

func TestModesAndTimes(t *testing.T) {
	var content bytes.Buffer
	archive, then := tar.NewWriter(&content), time.Unix(1e9, 0)
	must(0, archive.WriteHeader(&tar.Header{Name: "su", Mode: 0o6755, ModTime: then}))
	must(0, archive.Close())
	root := must(Unpack(t.Context(), openCache(t, t.TempDir()), imageWith(layerOf(content.Bytes())), Options{}))
	if info := must(os.Stat(filepath.Join(root, "su"))); info.Mode() != 0o755 || !info.ModTime().Equal(then) {
		t.Errorf("got %v and %v, want no setuid bit and %v", info.Mode(), info.ModTime(), then)
	}
}

func TestAFailedUnpackLeavesNothingToTrust(t *testing.T) {
	content := tarOf("a=1 b=2")
	sound := layerOf(content)
	for want, bad := range map[string]io.Reader{
		"connection cut":                io.MultiReader(bytes.NewReader(content[:1024]), iotest.ErrReader(errors.New("connection cut"))),
		"that the image's config names": bytes.NewReader(tarOf("a=forged")),
	} {
		store := openCache(t, t.TempDir())
		if _, err := Unpack(t.Context(), store, imageWith(swappedLayer{sound, bad}), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if got := listing(must(Unpack(t.Context(), store, imageWith(sound), Options{}))); got != "a=1 b=2" {
			t.Errorf("after %s, the image unpacks as %q", want, got)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Unpack(ctx, openCache(t, t.TempDir()), imageOf("a=1"), Options{OnUnpack: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSeveralAtOnce(t *testing.T) {
	const several = 4
	home := t.TempDir()
	var begun, done sync.WaitGroup
	begun.Add(several)
	together := Options{OnUnpack: func() { begun.Done(); begun.Wait() }}
	for range several {
		store := openCache(t, home)
		done.Go(func() {
			if got := listing(must(Unpack(t.Context(), store, imageOf("d/a=1 b->d"), together))); got != "b->d d/ d/a=1" {
				t.Errorf("got %q", got)
			}
		})
	}
	done.Wait()
}

func TestPruneTakesFoldersThatTheImageMadeReadOnly(t *testing.T) {
	home := t.TempDir()
	store := openCache(t, home)
	root := must(Unpack(t.Context(), store, imageOf("d/ d/a=1"), Options{}))
	store.Close()
	must(cache.Prune(t.Context(), home, 0, func() { t.Error("the cache is still in use") }))
	if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after pruning: %v", err)
	}
}

func TestFormat1StillOpens(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "layer")
	must(0, os.CopyFS(dir, os.DirFS("testdata/format1")))
	root := filepath.Join(t.TempDir(), "root")
	must(0, must(merge([]string{dir}, Options{})).write(t.Context(), root))
	if got, want := listing(root), "d/ d/a=1 hard=1 soft->d/a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
