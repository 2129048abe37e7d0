// Package imagebox runs a brain inside its image, under bubblewrap: with no
// privilege, with production's paths and ports, and with a network that holds
// only the adapter and the gateway.
package imagebox

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/imagebox/pid1"
	"github.com/oc-runtime/oc/internal/localrun/imagebox/rootfs"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// Platform is that of the images that this machine can run.
func Platform() v1.Platform { return v1.Platform{OS: "linux", Architecture: runtime.GOARCH} }

// Engine is a bubblewrap that works on this machine.
type Engine struct {
	bwrap string
	first pid1.Program
}

// FindEngine says, if there is none, what would make one work. environ is the caller's.
func FindEngine(ctx context.Context, environ []string) (*Engine, error) {
	if runtime.GOOS != "linux" {
		return nil, problem.New(problem.Local, "bubblewrap runs only on Linux").Hint("Use a Linux machine, or run the project's folder instead.")
	}
	if err := hands.Probe(ctx, hands.Request{Engine: hands.Bubblewrap, Environ: environ}); err != nil {
		return nil, err
	}
	bwrap, err := proc.LookPath("bwrap", ".", environ)
	if err != nil {
		return nil, err
	}
	first, err := pid1.FindProgram()
	return &Engine{bwrap: bwrap, first: first}, err
}

// Image is an image on disk. It can be used for as long as its cache is open.
type Image struct {
	root    string
	command pid1.Command
}

// Unpack makes an image ready to run. onUnpack is as in rootfs.Options.
func Unpack(ctx context.Context, store *cache.Cache, image v1.Image, onUnpack func()) (*Image, error) {
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	config := file.Config
	command := pid1.Command{Argv: slices.Concat(config.Entrypoint, config.Cmd), Env: config.Env, Dir: cmp.Or(config.WorkingDir, "/")}
	if len(command.Argv) == 0 {
		return nil, problem.New(problem.Local, "the image has neither an entrypoint nor a command").Hint("build it again with `oc runtime push`")
	}
	root, err := rootfs.Unpack(ctx, store, image, rootfs.Options{
		Folders: []string{"/proc", "/dev", "/tmp", contract.BoxHome, pid1.Dir},
		// An image leaves this file to whatever runs it.
		Files:    map[string]string{"/etc/hosts": "127.0.0.1 localhost " + hostname + "\n::1 localhost\n"},
		OnUnpack: onUnpack,
	})
	if err != nil {
		return nil, err
	}
	return &Image{root: root, command: command}, nil
}
