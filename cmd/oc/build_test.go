package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	memory "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/match"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbinary"
)

func TestBuild(t *testing.T) { runStories(t, "build", buildStoryCommands(t)) }
func TestPush(t *testing.T)  { runStories(t, "push", buildStoryCommands(t)) }

// buildStoryCommands are:
//
//	binary FILE KIND          write the head of a native binary: amd64, arm64, glibc, musl, darwin or windows
//	noise FILE KB             write data that does not compress
//	stub-base DIR FILE...     write oci:DIR:latest, for both platforms, with executables, empty or NAME:TEXT, and NAME=TARGET links
//	real-base DIR PROGRAM...  write oci:DIR:latest from this machine's programs
//	push-base TAG PROGRAM...  push such an image to an open registry
//	image REF [ARCH]          check an image, and print its manifest, config and files
//	natives REF ARCH          print the machine and loader of each ELF file in an image
//	spy-registry              start a registry at $REGISTRY, which logs each write to $WORK/writes
//	real-registry             set $REGISTRY to a CNCF distribution, and give podman a storage
func buildStoryCommands(t *testing.T) commands {
	return commands{
		"binary": writeStubBinary, "noise": writeNoise, "stub-base": writeStubBase, "real-base": writeRealBase, "push-base": pushRealBase,
		"image": printBuiltImage, "natives": printNatives, "spy-registry": startSpyRegistry,
		"real-registry": func(ts *testscript.TestScript, _ bool, _ []string) {
			testkit.NeedSDKs(storyT(ts))
			ts.Setenv("REGISTRY", os.Getenv("OC_TEST_REGISTRY")+"/"+strings.ToLower(t.Name())+strconv.Itoa(os.Getpid()))
			setVariables(ts, testkit.Podman(storyT(ts), nil))
		},
	}
}

func setVariables(ts *testscript.TestScript, variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

func writeStoryFile(ts *testscript.TestScript, name string, content []byte, mode os.FileMode) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(name), content, mode))
}

func writeStubBinary(ts *testscript.TestScript, _ bool, args []string) {
	writeStoryFile(ts, args[0], []byte(map[string]string{
		"amd64": testbinary.Linux("amd64", ""), "arm64": testbinary.Linux("arm64", ""),
		"glibc": testbinary.Linux("amd64", testbinary.GlibcLoader), "musl": testbinary.Linux("amd64", testbinary.MuslLoader),
		"darwin": testbinary.Darwin(), "windows": testbinary.Windows(),
	}[args[1]]), 0o755)
}

func writeNoise(ts *testscript.TestScript, _ bool, args []string) {
	kilobytes, err := strconv.Atoi(args[1])
	ts.Check(err)
	content := make([]byte, kilobytes<<10)
	_, err = rand.NewChaCha8([32]byte{byte(kilobytes)}).Read(content)
	ts.Check(err)
	writeStoryFile(ts, args[0], content, 0o644)
}

// writeStubBase uses Docker's media types, as most public images do.
func writeStubBase(ts *testscript.TestScript, _ bool, args []string) {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for _, file := range args[1:] {
		file, text, _ := strings.Cut(file, ":")
		header := &tar.Header{Typeflag: tar.TypeReg, Name: file, Mode: 0o755, Size: int64(len(text))}
		if name, target, isLink := strings.Cut(file, "="); isLink {
			header = &tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
		}
		ts.Check(archive.WriteHeader(header))
		fmt.Fprint(archive, text)
	}
	ts.Check(archive.Close())
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil })
	ts.Check(err)
	index := v1.ImageIndex(empty.Index)
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
			OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
			Config: v1.Config{Env: []string{"PATH=/usr/bin", "FROM_BASE=" + arch}, Cmd: []string{"shell"}},
		})
		ts.Check(err)
		image, err = mutate.AppendLayers(image, layer)
		ts.Check(err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	ts.Check(freshLayout(ts, args[0]).ReplaceIndex(index, match.Name("latest"), taggedLatest()))
}

func writeRealBase(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(freshLayout(ts, args[0]).AppendImage(testkit.BaseImage(storyT(ts), args[1:]...), taggedLatest()))
}

func pushRealBase(ts *testscript.TestScript, _ bool, args []string) {
	tag, err := name.NewTag(args[0])
	ts.Check(err)
	ts.Check(remote.Write(tag, testkit.BaseImage(storyT(ts), args[1:]...)))
}

// freshLayout forgets a layout's tags, and keeps its blobs.
func freshLayout(ts *testscript.TestScript, dir string) layout.Path {
	folder, err := layout.Write(ts.MkAbs(dir), empty.Index)
	ts.Check(err)
	return folder
}

func taggedLatest() layout.Option {
	return layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": "latest"})
}

func fetchBuiltImage(ts *testscript.TestScript, args []string) v1.Image {
	var platform v1.Platform
	if len(args) > 1 {
		platform = v1.Platform{OS: "linux", Architecture: args[1]}
	}
	fetched, err := registry.NewClient(ts.Getenv("OC_HOME"), nil).Fetch(storyT(ts).Context(), registry.Anchor(args[0], ts.MkAbs(".")), platform)
	ts.Check(err)
	return fetched.Image
}

func eachBuiltFile(ts *testscript.TestScript, image v1.Image, visit func(*tar.Header, io.Reader)) {
	flattened := mutate.Extract(image)
	defer flattened.Close()
	for archive := tar.NewReader(flattened); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		ts.Check(err)
		visit(header, archive)
	}
}

func printBuiltImage(ts *testscript.TestScript, _ bool, args []string) {
	image := fetchBuiltImage(ts, args)
	ts.Check(validate.Image(image))
	for _, document := range []func() ([]byte, error){image.RawManifest, image.RawConfigFile} {
		content, err := document()
		ts.Check(err)
		fmt.Fprintf(ts.Stdout(), "%s\n", content)
	}
	eachBuiltFile(ts, image, func(header *tar.Header, content io.Reader) {
		start, err := io.ReadAll(io.LimitReader(content, 40))
		ts.Check(err)
		fmt.Fprintf(ts.Stdout(), "%v %d /%s %q\n", header.FileInfo().Mode(), header.Uid, header.Name, header.Linkname+string(start))
	})
}

func printNatives(ts *testscript.TestScript, _ bool, args []string) {
	eachBuiltFile(ts, fetchBuiltImage(ts, args), func(header *tar.Header, content io.Reader) {
		head, err := io.ReadAll(io.LimitReader(content, 4096))
		ts.Check(err)
		if bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
			fmt.Fprintf(ts.Stdout(), "%s %v musl=%v\n", header.Name, elf.Machine(head[18]), bytes.Contains(head, []byte("ld-musl")))
		}
	})
}

func startSpyRegistry(ts *testscript.TestScript, _ bool, _ []string) {
	writeStoryFile(ts, "writes", nil, 0o644)
	writes, err := os.OpenFile(ts.MkAbs("writes"), os.O_WRONLY|os.O_APPEND, 0)
	ts.Check(err)
	var oneAtATime sync.Mutex
	handler := memory.New(memory.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if len(body) > 0 {
			fmt.Fprintf(writes, "%s %s %d KB\n", r.Method, r.URL.Path, len(body)>>10)
		}
		handler.ServeHTTP(w, r)
	}))
	ts.Defer(func() {
		server.Close()
		writes.Close()
	})
	ts.Setenv("REGISTRY", server.Listener.Addr().String())
}
