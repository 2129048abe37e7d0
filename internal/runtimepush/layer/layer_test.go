package layer_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/runtimepush/layer"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/testkit"
)

// sample spans several gzip blocks.
func sample(t *testing.T) layer.Spec {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for text.Len() < 1200<<10 {
		fmt.Fprintf(&text, "const v%d = %d;\n", random.IntN(100), random.IntN(10000))
	}
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"a.js": text.String(), "é/" + strings.Repeat("long", 40): "x"})
	found, err := tree.Walk(t.Context(), dir, tree.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	return layer.Spec{Entries: found.Entries}
}

// If this fails, the same source no longer gives the same digest. Where that is
// meant, change the cache's format too, and say so in the release notes.
func TestPackedBytesNeverChange(t *testing.T) {
	const want = "30e8b193a913858f663918bc74aa697cd671952b30518dc5b8288549f6ab5a8a"
	archive := layer.Archive(sample(t).Archive)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		var packed bytes.Buffer
		diffID, err := archive.Pack(t.Context(), &packed)
		if got := fmt.Sprintf("%x", sha256.Sum256(packed.Bytes())); got != want || err != nil {
			t.Errorf("on %d cores: got %s, %v", cores, got, err)
		}
		unpacked, err := gzip.NewReader(&packed)
		if err != nil {
			t.Fatal(err)
		}
		content, err := io.ReadAll(unpacked)
		if got := fmt.Sprintf("%x", sha256.Sum256(content)); got != diffID.Hex || err != nil {
			t.Errorf("the content has the digest %s (%v), not %s", got, err, diffID)
		}
	}
}

func TestPackReportsAFailedWrite(t *testing.T) {
	full := errors.New("the disk is full")
	reader, writer := io.Pipe()
	reader.CloseWithError(full)
	if _, err := layer.Archive(sample(t).Archive).Pack(t.Context(), writer); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestPackCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := layer.Archive(sample(t).Archive).Pack(ctx, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStampsAreWithheldForAFileThatHasJustChanged(t *testing.T) {
	for _, test := range []struct {
		changed time.Time
		age     time.Duration
		trusted bool
	}{
		{time.Unix(1000, 5), time.Millisecond, false},
		{time.Unix(1000, 5), -time.Hour, false},
		{time.Unix(1000, 5), time.Second, true},
		{time.Unix(1000, 0), time.Second, false},
		{time.Unix(1000, 0), time.Minute, true},
	} {
		spec := layer.Spec{Entries: tree.Entries{{Stamp: tree.Stamp{Changed: test.changed.UnixNano()}}}}
		if trusted := spec.Stamps(test.changed.Add(test.age)) != ""; trusted != test.trusted {
			t.Errorf("%+v: got %v", test, trusted)
		}
	}
}

func TestStampsShowAnEditThatKeepsSizeAndModificationTime(t *testing.T) {
	stamps := func(stamp tree.Stamp) string {
		return layer.Spec{Entries: tree.Entries{{Stamp: stamp}}}.Stamps(time.Now())
	}
	before := stamps(tree.Stamp{Modified: 1, Changed: 1, Inode: 1})
	if before == stamps(tree.Stamp{Modified: 1, Changed: 2, Inode: 1}) || before == stamps(tree.Stamp{Modified: 1, Changed: 1, Inode: 2}) {
		t.Error("the stamps are the same")
	}
}

func drawEntries(r *rapid.T, size *rapid.Generator[int64]) tree.Entries {
	var entries tree.Entries
	for i, folders := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"node_modules", "a", "a.b", "@s", ".bin"}), 0, 4), 0, 200).Draw(r, "folders") {
		entries = append(entries, &tree.Entry{Path: path.Join(append(folders, fmt.Sprint("f", i))...), Size: size.Draw(r, "size")})
	}
	return tree.Merge(entries)
}

func TestPlanPutsEachEntryInOneLayer(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		entries := drawEntries(r, rapid.Int64Range(0, 1<<30))
		specs := layer.Plan(entries, false)
		var planned tree.Entries
		for _, spec := range specs {
			planned = append(planned, spec.Entries...)
		}
		if !slices.Equal(tree.Merge(planned), entries) || len(specs) > 65 {
			r.Fatalf("%d entries became %d, in %d layers", len(entries), len(planned), len(specs))
		}
	})
}

func TestEveryFolderIsWrittenOnceBeforeItsContent(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		var archive bytes.Buffer
		if err := (layer.Spec{Entries: drawEntries(r, rapid.Just[int64](0))}).Archive(t.Context(), &archive); err != nil {
			r.Fatal(err)
		}
		seen, reader := map[string]bool{".": true}, tar.NewReader(&archive)
		for header, err := reader.Next(); err == nil; header, err = reader.Next() {
			name := path.Clean(header.Name)
			if seen[name] || !seen[path.Dir(name)] {
				r.Fatalf("%s is repeated, or comes before its folder", name)
			}
			seen[name] = true
		}
	})
}

func TestASmallChangeTouchesASmallLayer(t *testing.T) {
	for name, sdkSize := range map[string]int64{"one large package": 300 << 20, "only small ones": 1000} {
		entries := tree.Entries{{Path: "node_modules/sdk/cli", Size: sdkSize}, {Path: "model.bin", Size: 1 << 20}, {Path: "server.js", Size: 5000}}
		for i := range 400 {
			entries = append(entries, &tree.Entry{Path: fmt.Sprintf("node_modules/p%d/index.js", i), Size: 250 << 10})
		}
		entries = tree.Merge(entries)
		known := map[string]bool{}
		for _, spec := range layer.Plan(entries, false) {
			known[spec.Shape()] = true
		}
		entries.Find("server.js").Size++
		entries.Find("node_modules/p7/index.js").Size++
		var changed []int64
		for _, spec := range layer.Plan(entries, false) {
			if !known[spec.Shape()] {
				changed = append(changed, spec.Entries.Size())
			}
		}
		if len(changed) != 2 || changed[0] > entries.Size()/10 || changed[1] != 5001 {
			t.Errorf("%s: of %d bytes, the layers that changed hold %v", name, entries.Size(), changed)
		}
	}
}
