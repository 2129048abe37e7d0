package hands

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/oc-runtime/oc/internal/proc"
)

const (
	largestRead    = 64 << 20
	largestListing = 8 << 20
	longestPath    = 4096
)

// The file tools are scripts, so that they see just what a command sees. They
// take only regular files: a FIFO would hang them, and a device flood them.
const (
	filePrelude = `export LC_ALL=C
fail() { echo "$1" >&2; exit 1; }
regular() {
  [[ -d $path ]] && fail 'it is a directory'
  [[ -f $path ]] || fail 'it is not a regular file'
}
`
	readScript = `[[ -e $path ]] || fail 'no such file'
regular
exec cat <"$path"`

	writeScript = `[[ -e $path ]] && regular
[[ -d ${path%/*}/ ]] || mkdir -p "${path%/*}" || exit
exec cat >"$path"`

	// A name can hold anything but a slash, so slashes part the fields.
	listScript = `[[ -e $path ]] || fail 'no such directory'
[[ -d $path ]] || fail 'it is not a directory'
[[ -r $path ]] || fail 'permission denied'
cd -P "$path" || exit
describe=(stat -c '%F/%s/%n/')
[[ $OSTYPE == darwin* ]] && describe=(/usr/bin/stat -f '%HT/%z/%N/')
type "$describe" >/dev/null || fail 'the sandbox has no stat program'
shopt -s dotglob nullglob
names=(*)
for ((i = 0; i < ${#names[@]}; i += 500)); do "${describe[@]}" -- "${names[@]:i:500}"; done
exit 0 # a file that has just gone is no failure`
)

// Entry is a file in a folder. A link is described itself, and not followed.
type Entry struct {
	Name  string `json:"name"`
	IsDir bool   `json:"isDir"`
	Size  int64  `json:"size"`
	Path  string `json:"path"`
}

// Read copies a file to w. As in the other file tools, a relative path starts
// at /workspace, and errors are worded for the model.
func (b *Box) Read(ctx context.Context, name string, w io.Writer) error {
	limited := &limitedWriter{w: w, left: largestRead, excess: "it is larger than 64 MB; read a part of it with bash"}
	return b.onFile(ctx, "read", name, job{script: readScript, stdout: limited})
}

// Write replaces a file, and creates the folders that it needs.
func (b *Box) Write(ctx context.Context, name string, content []byte) error {
	if strings.HasSuffix(name, "/") {
		return fmt.Errorf("cannot write %s: the path of a file cannot end in a slash", name)
	}
	return b.onFile(ctx, "write", name, job{script: writeScript, stdin: bytes.NewReader(content)})
}

// List returns a folder's entries in order of name. An empty path is /workspace.
func (b *Box) List(ctx context.Context, name string) ([]Entry, error) {
	name = cmp.Or(name, Workspace)
	var listing strings.Builder
	limited := &limitedWriter{w: &listing, left: largestListing, excess: "it has too many entries; list a part of it with bash"}
	if err := b.onFile(ctx, "list", name, job{script: listScript, stdout: limited}); err != nil {
		return nil, err
	}
	if !path.IsAbs(name) {
		name = path.Join(Workspace, name)
	}
	entries := []Entry{}
	for fields := range slices.Chunk(strings.Split(listing.String(), "/"), 3) {
		if len(fields) == 3 {
			size, _ := strconv.ParseInt(fields[1], 10, 64) // stat wrote it
			isDir := strings.EqualFold(strings.TrimSpace(fields[0]), "directory")
			entries = append(entries, Entry{Name: fields[2], IsDir: isDir, Size: size, Path: path.Join(name, fields[2])})
		}
	}
	return entries, nil
}

func (b *Box) onFile(ctx context.Context, verb, name string, j job) error {
	if name == "" || len(name) > longestPath || strings.ContainsRune(name, 0) {
		return fmt.Errorf("cannot %s: a path must have 1 to %d bytes, none of them NUL", verb, longestPath)
	}
	s, err := b.running(ctx)
	if err != nil {
		return err
	}
	if err := s.onFile(ctx, name, j); err != nil {
		return fmt.Errorf("cannot %s %s: %w", verb, name, err)
	}
	return nil
}

func (s *sandbox) onFile(ctx context.Context, name string, j job) error {
	target, err := s.view().path(name)
	if err != nil {
		return err
	}
	if !path.IsAbs(target) {
		target = "./" + target // never an option
	}
	var complaints proc.Tail
	j.script, j.stderr = "path="+shellQuote(target)+"\n"+filePrelude+j.script, &complaints
	result, err := s.runFor(ctx, DefaultTimeout, j)
	switch {
	case err != nil:
		return err
	case result.TimedOut:
		return errTimedOut
	case result.ExitCode != 0:
		// Programs end a complaint with its cause: "cat: x: Permission denied".
		last := strings.Join(complaints.Lines(1), "")
		cause := strings.TrimSpace(last[strings.LastIndexByte(last, ':')+1:])
		return errors.New(cmp.Or(strings.ToLower(cause), "the sandbox interrupted it"))
	}
	return nil
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

type limitedWriter struct {
	w      io.Writer
	left   int
	excess string
}

func (l *limitedWriter) Write(p []byte) (int, error) {
	if l.left -= len(p); l.left < 0 {
		return 0, errors.New(l.excess)
	}
	return l.w.Write(p)
}
