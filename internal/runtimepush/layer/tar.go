package layer

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Archive writes a layer's tar stream.
type Archive func(ctx context.Context, w io.Writer) error

// Home is the layer that gives the brain its folders, whatever the base has.
func Home(_ context.Context, w io.Writer) error {
	home := folderHeader(contract.BoxHome)
	home.Uid, home.Gid = project.UserID, project.UserID
	tmp := folderHeader("/tmp")
	tmp.Mode = 0o1777
	archive := tar.NewWriter(w)
	for _, header := range []*tar.Header{folderHeader(project.AppDir), folderHeader(path.Dir(contract.BoxHome)), home, tmp} {
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Archive writes the entries under /app, owned by root and dated 1970.
func (s Spec) Archive(ctx context.Context, w io.Writer) error {
	archive := &archiver{Writer: tar.NewWriter(w), folder: "/", buffer: make([]byte, 128<<10)}
	for _, entry := range s.Entries {
		if err := archive.add(ctx, entry); err != nil {
			return err
		}
	}
	return archive.Close()
}

type archiver struct {
	*tar.Writer
	// folder is the last one entered. It and all above it have been written.
	folder string
	buffer []byte
}

func (a *archiver) add(ctx context.Context, entry *tree.Entry) error {
	name := project.AppDir + "/" + entry.Path
	if entry.Mode.IsDir() {
		return a.enter(name)
	}
	if err := a.enter(path.Dir(name)); err != nil {
		return err
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name[1:], Size: entry.Size, Mode: int64(entry.Mode.Perm()), ModTime: time.Unix(0, 0)}
	if entry.Mode.Type() == fs.ModeSymlink {
		header.Typeflag, header.Linkname = tar.TypeSymlink, entry.Link
	}
	if err := a.WriteHeader(header); err != nil || entry.Size == 0 {
		return err
	}
	return entry.Read(func(file *os.File) error {
		_, err := io.CopyBuffer(a.Writer, io.LimitReader(ctxio.Reader(ctx, file), entry.Size), a.buffer)
		return err
	})
}

// enter writes a folder's header, and those of its parents. Left implied, they
// would get whatever mode the unpacking program likes.
func (a *archiver) enter(folder string) error {
	if folder == "/" || folder == a.folder || strings.HasPrefix(a.folder, folder+"/") {
		return nil
	}
	if err := a.enter(path.Dir(folder)); err != nil {
		return err
	}
	a.folder = folder
	return a.WriteHeader(folderHeader(folder))
}

func folderHeader(folder string) *tar.Header {
	return &tar.Header{Typeflag: tar.TypeDir, Name: folder[1:] + "/", Mode: 0o755, ModTime: time.Unix(0, 0)}
}
