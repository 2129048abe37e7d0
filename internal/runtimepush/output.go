package runtimepush

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/match"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/renameio/v2"

	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

const (
	layoutScheme  = "oci"
	archiveScheme = "docker-archive"

	tagAnnotation = "org.opencontainers.image.ref.name"
)

// Output is a place on disk for a build. Unlike a repository, it is overwritten.
type Output struct {
	Path   string
	scheme string
	// tag names the image there, and name its repository in an archive.
	name, tag string
}

// ParseOutput reads oci:PATH or docker-archive:FILE, and checks that it can take the build.
func ParseOutput(text string, options Options) (*Output, error) {
	scheme, path, _ := strings.Cut(text, ":")
	if path == "" || scheme != layoutScheme && scheme != archiveScheme {
		return nil, problem.New(problem.Local, "%q is not an output", text).Hint("write oci:PATH for an OCI layout, or docker-archive:FILE for `docker load`")
	}
	output := &Output{Path: path, scheme: scheme, name: options.Project.Name, tag: strings.ReplaceAll(options.Project.Version, "+", "_")}
	if scheme == layoutScheme {
		return output, output.checkLayout()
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

func (o *Output) checkLayout() error {
	if strings.Contains(filepath.Base(o.Path), ":") {
		return problem.New(problem.Local, "the output oci:%s has a tag", o.Path).Hint("leave it out: the image is tagged with its version")
	}
	files, err := os.ReadDir(o.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return problem.New(problem.Local, "cannot write an OCI layout: %w", err).Hint("name a folder that is new, empty or a layout")
	}
	if len(files) > 0 && !slices.ContainsFunc(files, func(file fs.DirEntry) bool { return file.Name() == "oci-layout" }) {
		return problem.New(problem.Local, "%s holds other files, and is not an OCI layout", o.Path).Hint("name a folder that is new, empty or a layout")
	}
	return nil
}

// String names the image in the output, as skopeo and podman take it. For a layout that is a REF.
func (o *Output) String() string {
	if o.scheme == layoutScheme {
		return layoutScheme + ":" + o.Path + ":" + o.tag
	}
	return archiveScheme + ":" + o.Path
}

// Write stores the build.
func (o *Output) Write(ctx context.Context, built *Built) error {
	var err error
	if o.scheme == layoutScheme {
		err = o.writeLayout(built)
	} else {
		err = o.writeArchive(ctx, built.Images[0].Image)
	}
	if err != nil && problem.HintOf(err) == "" {
		return problem.New(problem.Local, "writing %s: %w", o.Path, err).Hint("check that you can write there, and that the disk has room")
	}
	return err
}

func (o *Output) writeLayout(built *Built) error {
	folder, err := layout.FromPath(o.Path)
	if errors.Is(err, fs.ErrNotExist) {
		folder, err = layout.Write(o.Path, empty.Index)
	}
	if err != nil {
		return err
	}
	if err := o.refusePublished(folder, built.Digest); err != nil {
		return err
	}
	tagged := layout.WithAnnotations(map[string]string{tagAnnotation: o.tag})
	if index, ok := built.Artifact.(v1.ImageIndex); ok {
		return folder.ReplaceIndex(index, match.Name(o.tag), tagged)
	}
	return folder.ReplaceImage(built.Images[0].Image, match.Name(o.tag), tagged)
}

// refusePublished keeps a build from replacing what push put in the same layout.
// A published version has attachments, under the tag that the OCI specification gives them.
func (o *Output) refusePublished(folder layout.Path, digest v1.Hash) error {
	index, err := folder.ImageIndex()
	if err != nil {
		return err
	}
	content, err := index.IndexManifest()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(content.Manifests, match.Name(o.tag))
	if at < 0 || content.Manifests[at].Digest == digest {
		return nil
	}
	if slices.ContainsFunc(content.Manifests, match.Name("sha256-"+content.Manifests[at].Digest.Hex)) {
		return problem.New(problem.Conflict, "%s is a published version, and this build has other content", o).
			Hint("write to another folder, or raise `version` in %s", project.ConfigName)
	}
	return nil
}

func (o *Output) writeArchive(ctx context.Context, image v1.Image) error {
	tag, err := name.NewTag(fmt.Sprintf("localhost/%s:%s", o.name, o.tag))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(o.Path), 0o777); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(o.Path, renameio.WithPermissions(0o666), renameio.WithTempDir(filepath.Dir(o.Path)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := tarball.Write(tag, image, ctxio.Writer(ctx, file)); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
