package rootfs

import (
	"archive/tar"
	"bytes"
	"context"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tarOf reads words: folder/, file=content, symlink->target, hardlink=>target and device!.
func tarOf(words string) []byte {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for word := range strings.FieldsSeq(words) {
		header := &tar.Header{Typeflag: tar.TypeReg, Mode: 0o644}
		var text string
		var is bool
		if header.Name, header.Linkname, is = strings.Cut(word, "->"); is {
			header.Typeflag = tar.TypeSymlink
		} else if header.Name, header.Linkname, is = strings.Cut(word, "=>"); is {
			header.Typeflag = tar.TypeLink
		} else if header.Name, is = strings.CutSuffix(word, "!"); is {
			header.Typeflag = tar.TypeChar
		} else if strings.HasSuffix(word, "/") {
			header.Typeflag, header.Mode = tar.TypeDir, 0o555
		} else {
			header.Name, text, _ = strings.Cut(word, "=")
			header.Size = int64(len(text))
		}
		must(0, archive.WriteHeader(header))
		must(archive.Write([]byte(text)))
	}
	must(0, archive.Close())
	return content.Bytes()
}

func layerOf(content []byte) v1.Layer { return static.NewLayer(content, types.OCIUncompressedLayer) }

// layersImage hands out its layers as they are, where mutate would merge those with one DiffID.
type layersImage struct {
	v1.Image
	layers []v1.Layer
}

func (i layersImage) Layers() ([]v1.Layer, error) { return i.layers, nil }

func imageWith(layers ...v1.Layer) v1.Image {
	return layersImage{must(mutate.AppendLayers(empty.Image, layers...)), layers}
}

// imageOf takes the words of tarOf, with | between layers.
func imageOf(text string) v1.Image {
	var layers []v1.Layer
	for words := range strings.SplitSeq(text, "|") {
		layers = append(layers, layerOf(tarOf(words)))
	}
	return imageWith(layers...)
}

// listing gives a folder in the words of tarOf.
func listing(dir string) string {
	var words []string
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch name := must(filepath.Rel(dir, path)); {
		case err != nil || name == ".":
		case entry.IsDir():
			words = append(words, name+"/")
		case entry.Type() == fs.ModeSymlink:
			words = append(words, name+"->"+must(os.Readlink(path)))
		default:
			words = append(words, name+"="+string(must(os.ReadFile(path))))
		}
		return err
	}))
	return strings.Join(words, " ")
}

func openCache(t *testing.T, home string) *cache.Cache {
	store := must(cache.Open(context.Background(), home, nil))
	t.Cleanup(func() { store.Close() })
	return store
}

func TestLayersMerge(t *testing.T) {
	for name, c := range map[string]struct{ layers, want string }{
		"later wins":                     {"a=1 b=1 | a=2", "a=2 b=1"},
		"spellings of a name":            {"./ ./a=1 /b=2 c//d/../e=3", "a=1 b=2 c/ c/e=3"},
		"name that is not UTF-8":         {"caf\xe9=1", "caf\xe9=1"},
		"folders merge":                  {"d/ d/a=1 | d/ d/b=2", "d/ d/a=1 d/b=2"},
		"file over folder":               {"d/a=1 | d=2", "d=2"},
		"folder over symlink":            {"real/a=1 d->real | d/ d/b=2", "d/ d/b=2 real/ real/a=1"},
		"file over symlink":              {"a=1 b->a | b=2", "a=1 b=2"},
		"through a symlink":              {"usr/lib/ lib->usr/lib | lib/x=1", "lib->usr/lib usr/ usr/lib/ usr/lib/x=1"},
		"through an absolute symlink":    {"var/run->/run | var/run/x=1", "run/ run/x=1 var/ var/run->/run"},
		"symlink stops at the root":      {"up->../../.. | up/x=1", "up->../../.. x=1"},
		"whiteout":                       {"a=1 d/b=1 c=1 | .wh.a .wh.d .wh.none no/.wh.x", "c=1"},
		"whiteout spares its own layer":  {"a=1 | a=2 .wh.a", "a=2"},
		"opaque":                         {"d/old=1 e=1 | d/new=2 d/.wh..wh..opq", "d/ d/new=2 e=1"},
		"opaque where a symlink was":     {"real/a=1 d->real | d/ d/.wh..wh..opq", "d/ real/ real/a=1"},
		"whiteout of dots":               {"d/a=1 | d/.wh.. d/.wh...", "d/ d/a=1"},
		"hard link keeps its content":    {"a=1 b=>a | a=2", "a=2 b=1"},
		"hard link to a lower layer":     {"a=1 | b=>/a", "a=1 b=1"},
		"hard link to a symlink is one":  {"a->/x b=>a", "a->/x b->/x"},
		"device is left out":             {"dev/null!", "dev/"},
		"same layer again, and an empty": {"a=1 | a=2 | | a=1", "a=1"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := listing(must(Unpack(t.Context(), openCache(t, t.TempDir()), imageOf(c.layers), Options{}))); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestMountPointsAreNeverSymlinks(t *testing.T) {
	options := Options{Folders: []string{"/home/sandbox", "/tmp"}, Files: map[string]string{"/etc/hosts": "ours"}}
	root := must(Unpack(t.Context(), openCache(t, t.TempDir()), imageOf("home->/x tmp=1 etc/hosts->/y etc/passwd=1"), options))
	if got, want := listing(root), "etc/ etc/hosts=ours etc/passwd=1 home/ home/sandbox/ tmp/"; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestBadLayersAreRefused(t *testing.T) {
	var huge bytes.Buffer
	must(0, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "huge", Size: maxFileBytes + 1}))
	for want, image := range map[string]v1.Image{
		`layer 2 of 2: the path "a/../../x" leads out`: imageOf("a=1 | a/../../x=1"),
		`the path "../x" leads out`:                    imageOf("a=>../x"),
		`the path "../.wh.x" leads out`:                imageOf("../.wh.x"),
		`"a" is a hard link to "none"`:                 imageOf("a=>none"),
		`"a" is a hard link to "d"`:                    imageOf("d/ a=>d"),
		`"a" is a file`:                                imageOf("a=1 a/b=2"),
		"form a loop":                                  imageOf("a->b b->a a/x=1"),
		"has no target":                                imageOf("a->"),
		"longer than 4096 bytes":                       imageOf(strings.Repeat("d/", maxPath)),
		"32 GiB":                                       imageWith(layerOf(huge.Bytes())),
		"not a tar archive":                            imageWith(layerOf(bytes.Repeat([]byte("text "), 200))),
	} {
		_, err := Unpack(t.Context(), openCache(t, t.TempDir()), image, Options{})
		if err == nil || !strings.Contains(err.Error(), want) || problem.HintOf(err) == "" {
			t.Errorf("got %v, want an error with a hint that says %s", err, want)
		}
	}
}

func TestNoImageReachesOutside(t *testing.T) {
	top := t.TempDir()
	outside := filepath.Join(top, "outside")
	testkit.WriteFiles(t, outside, map[string]string{"a": "private", "b/a": "private"})
	before, store := listing(outside), openCache(t, filepath.Join(top, "home"))
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	name := func() string { return pick("", "", "a/", "b/", "a/b/") + pick("a", "b") }
	target := func() string {
		return pick(outside, outside+"/a", strings.Repeat("../", 3+random.IntN(5))+"outside", name())
	}
	unpacked := 0
	for range 400 {
		var words []string
		for range 2 + random.IntN(5) {
			words = append(words, pick(name()+"=new", name()+"/", name()+"->"+target(), name()+"->"+target(), name()+"=>"+pick(name(), target()),
				name()+"/.wh.a", name()+"/.wh..wh..opq", "|"))
		}
		text := strings.Join(words, " ")
		if root, err := Unpack(t.Context(), store, imageOf(text), Options{}); err == nil {
			if unpacked++; strings.Contains(listing(root), "=private") {
				t.Fatalf("%s: took in a file from outside", text)
			}
		}
		if got := listing(outside); got != before {
			t.Fatalf("%s: the outside became %s", text, got)
		}
	}
	if names := must(fs.Glob(os.DirFS(top), "*")); !slices.Equal(names, []string{"home", "outside"}) || unpacked < 150 {
		t.Errorf("%d images unpacked, beside %v", unpacked, names)
	}
}
