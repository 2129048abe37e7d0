package runtimepush

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/renameio/v2"

	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/registry"
)

const (
	layoutScheme  = "oci"
	archiveScheme = "docker-archive"
)

// Output is a place on disk for a build. Unlike a repository, it is overwritten.
type Output struct {
	Path string
	// layout is nil for an archive.
	layout        *registry.Export
	name, version string
}

// ParseOutput reads oci:PATH or docker-archive:FILE, and checks that it can take the build.
func ParseOutput(text string, options Options) (*Output, error) {
	scheme, path, _ := strings.Cut(text, ":")
	if path == "" || scheme != layoutScheme && scheme != archiveScheme {
		return nil, problem.New(problem.Local, "%q is not an output", text).Hint("write oci:PATH for an OCI layout, or docker-archive:FILE for `docker load`")
	}
	output := &Output{Path: path, name: options.Project.Name, version: options.Project.Version}
	if scheme == layoutScheme {
		if strings.Contains(filepath.Base(path), ":") {
			return nil, problem.New(problem.Local, "the output oci:%s has a tag", path).Hint("leave it out: the image is tagged with its version")
		}
		var err error
		output.layout, err = registry.NewExport(path)
		return output, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, problem.New(problem.Local, "%s is not a regular file", path).Hint("name a file, such as docker-archive:image.tar")
	}
	if len(options.Targets) > 1 {
		return nil, problem.New(problem.Local, "a docker-archive holds one platform, and this build has %d", len(options.Targets)).
			Hint("choose one with --platform, or use --output oci:PATH")
	}
	return output, nil
}

// String names the image in the output, as skopeo and podman take it. For a layout that is a REF.
func (o *Output) String() string {
	if o.layout != nil {
		return layoutScheme + ":" + o.Path + ":" + registry.VersionTag(o.version)
	}
	return archiveScheme + ":" + o.Path
}

// Write stores the build.
func (o *Output) Write(ctx context.Context, built *Built) error {
	var err error
	if o.layout != nil {
		err = o.layout.Write(ctx, o.version, built.Artifact)
	} else {
		err = o.writeArchive(ctx, built.Images[0].Image)
	}
	if err != nil && problem.HintOf(err) == "" {
		return problem.New(problem.Local, "writing %s: %w", o.Path, err).Hint("check that you can write there, and that the disk has room")
	}
	return err
}

func (o *Output) writeArchive(ctx context.Context, image v1.Image) error {
	tag, err := name.NewTag(fmt.Sprintf("localhost/%s:%s", o.name, registry.VersionTag(o.version)))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(o.Path), 0o777); err != nil {
		return err
	}
	return fsutil.Replace(o.Path, func(w io.Writer) error { return tarball.Write(tag, image, ctxio.Writer(ctx, w)) }, renameio.WithPermissions(0o666))
}
