package testkit

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const imageBin = "/usr/local/bin"

// BaseImage builds a one-layer image from programs on this machine and the
// libraries that they load, so that no test needs a public registry. The
// programs are in /usr/local/bin, to which /bin and /usr/bin lead. python3 is
// Debian's, and comes with its standard library.
func BaseImage(t testing.TB, programs ...string) v1.Image {
	t.Helper()
	Need(t, "ldd")
	for _, name := range programs {
		if name == "python3" {
			name = SystemPython
		}
		Need(t, name)
	}
	// Under the race detector, really compressing node takes a minute.
	image, err := BuildBaseImage(t.Context(), t.TempDir(), gzip.NoCompression, programs...)
	if err != nil {
		t.Fatalf("building a base image: %v", err)
	}
	return image
}

// BuildBaseImage is BaseImage outside a test. It keeps the layer in dir, at this level of gzip.
func BuildBaseImage(ctx context.Context, dir string, level int, programs ...string) (v1.Image, error) {
	sources := map[string]string{}
	for _, name := range programs {
		files, err := programFiles(ctx, name)
		if err != nil {
			return nil, err
		}
		maps.Copy(sources, files)
	}
	archive := filepath.Join(dir, "base.tar.gz")
	if err := writeLayer(archive, level, sources); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromFile(archive)
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Env: []string{"PATH=/usr/local/bin:/usr/bin:/bin"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// programFiles maps places in the image to a program and all that it needs.
func programFiles(ctx context.Context, name string) (map[string]string, error) {
	if name == "python3" {
		return pythonFiles(ctx)
	}
	program, err := exec.LookPath(name)
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, err
	}
	found := libraries(ctx, program)
	found[path.Join(imageBin, name)] = program
	return found, nil
}

// SystemPython is Debian's, whatever else is on PATH.
const SystemPython = "/usr/bin/python3"

// pythonFiles leaves out bytecode, and what only building or testing Python needs.
func pythonFiles(ctx context.Context) (map[string]string, error) {
	program, err := filepath.EvalSymlinks(SystemPython)
	if err != nil {
		return nil, err
	}
	found := libraries(ctx, program)
	found[path.Join(imageBin, path.Base(program))] = program
	library := path.Join("/usr/lib", path.Base(program))
	err = filepath.WalkDir(library, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && unusedByPython.MatchString(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir():
			found[name] = name
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	extensions, _ := filepath.Glob(library + "/lib-dynload/_[bchlsu]*.so")
	for _, extension := range extensions {
		maps.Copy(found, libraries(ctx, extension))
	}
	// Wheels may count on these.
	for _, name := range []string{"libgcc_s.so.1", "libstdc++.so.6"} {
		places, _ := filepath.Glob("/lib/*-linux-gnu/" + name)
		for _, place := range places {
			found[place] = place
		}
	}
	return found, nil
}

var unusedByPython = regexp.MustCompile(`^(__pycache__|config-.*|test|lib2to3|ensurepip|pydoc_data)$`)

var lddLine = regexp.MustCompile(`(?m)(/.*) \(0x[0-9a-f]+\)$`)

// libraries maps places in the image to the files that a program loads.
func libraries(ctx context.Context, program string) map[string]string {
	// For a static program ldd fails, and lists nothing.
	listing, _ := exec.CommandContext(ctx, "ldd", program).Output()
	found := map[string]string{}
	for _, match := range lddLine.FindAllStringSubmatch(string(listing), -1) {
		place := match[1]
		// What the program finds through $ORIGIN must move along with it.
		if relative, ok := strings.CutPrefix(place, filepath.Dir(program)+"/"); ok {
			place = path.Join(imageBin, relative)
		}
		found[path.Clean(place)] = match[1]
		if path.Base(place) == "libc.so.6" {
			maps.Copy(found, glibcCompanions(path.Dir(match[1])))
		}
	}
	return found
}

// glibcCompanions are in any real base, and the SDKs' own binaries load them.
func glibcCompanions(dir string) map[string]string {
	found := map[string]string{}
	for _, name := range []string{"libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"} {
		found[path.Join(dir, name)] = path.Join(dir, name)
	}
	return found
}

func writeLayer(archive string, level int, sources map[string]string) error {
	headers := map[string]*tar.Header{
		"/bin":     {Typeflag: tar.TypeSymlink, Linkname: "usr/local/bin", Mode: 0o777},
		"/usr/bin": {Typeflag: tar.TypeSymlink, Linkname: "local/bin", Mode: 0o777},
		"/etc":     {Typeflag: tar.TypeDir, Mode: 0o755},
		"/tmp":     {Typeflag: tar.TypeDir, Mode: 0o1777},
	}
	for place := range sources {
		headers[place] = &tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}
		if name, found := strings.CutPrefix(place, imageBin+"/"); found && strings.HasPrefix(name, "python3.") {
			for _, alias := range []string{"python", "python3"} {
				headers[path.Join(imageBin, alias)] = &tar.Header{Typeflag: tar.TypeSymlink, Linkname: name, Mode: 0o777}
			}
		}
		for dir := path.Dir(place); dir != "/"; dir = path.Dir(dir) {
			headers[dir] = &tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}
		}
	}
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	compressed, err := gzip.NewWriterLevel(file, level)
	if err != nil {
		return err
	}
	layer := tar.NewWriter(compressed)
	for _, place := range slices.Sorted(maps.Keys(headers)) {
		header := headers[place]
		var content []byte
		if header.Typeflag == tar.TypeReg {
			if content, err = os.ReadFile(sources[place]); err != nil {
				return err
			}
		}
		header.Name, header.Size = place[1:], int64(len(content))
		if err := layer.WriteHeader(header); err != nil {
			return err
		}
		if _, err := layer.Write(content); err != nil {
			return err
		}
	}
	return errors.Join(layer.Close(), compressed.Close())
}
