package tools

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

// maxKeptBytes stops a runaway command from filling the disk.
const maxKeptBytes = 1 << 30

var (
	errTooLong = fmt.Errorf("the limit is %d GB for each stream", maxKeptBytes>>30)
	errNoRoom  = errors.New("the disk is full, with no space left for more")
)

// keptFile holds as much of a command's output as there is room for. Its
// writes never fail, since that would cost the command its exit code.
type keptFile struct {
	dir         string
	file        *os.File
	size, limit int64
	// cut is why the file lacks the rest.
	cut error
}

func (k *keptFile) Write(data []byte) (int, error) {
	if k.file == nil && k.cut == nil {
		if k.cut = os.MkdirAll(k.dir, 0o700); k.cut == nil {
			k.file, k.cut = os.CreateTemp(k.dir, "output-*.txt")
		}
	}
	if k.cut == nil {
		k.cut = k.write(data)
	}
	return len(data), nil
}

func (k *keptFile) write(data []byte) error {
	room := fsutil.Room(k.dir)
	written, err := k.file.Write(data[:min(int64(len(data)), room, k.limit-k.size)])
	k.size += int64(written)
	switch {
	case problem.DiskFull(err): // a quota, or another writer came first
		return errors.Join(errNoRoom, k.shrink(max(0, k.size-fsutil.ReservedBytes)))
	case err != nil || written == len(data):
		return err
	case k.size == k.limit:
		return errTooLong
	}
	return errNoRoom
}

func (k *keptFile) shrink(size int64) error {
	k.size = size
	return k.file.Truncate(size)
}

// discard removes the file, unless it has been handed over.
func (k *keptFile) discard() {
	if k.file != nil {
		_ = errors.Join(k.file.Close(), os.Remove(k.file.Name())) // the store removes what no event names
	}
}

// keepWhole leaves both streams in one file, laid out as for the model. If
// they do not fit, it keeps their start, and cut says why.
func keepWhole(stdout, stderr *capture) (path string, size int64, cut error) {
	// For a moment, stderr is on the disk twice.
	other := stderr.finish()
	if room := fsutil.Room(other.dir); other.size > room {
		other.cut = errors.Join(errNoRoom, other.shrink((other.size+room)/2))
	}
	kept := stdout.finish()
	if stderr.head.seen > 0 {
		mark := stderrMark
		if stdout.head.seen > 0 && stdout.last != '\n' {
			mark = "\n" + mark
		}
		if errors.Is(kept.cut, errTooLong) {
			cut, kept.cut = kept.cut, nil
		}
		kept.limit = math.MaxInt64
		_, err := io.Copy(kept, io.MultiReader(strings.NewReader(mark), io.NewSectionReader(other.file, 0, other.size)))
		cut = cmp.Or(cut, err, other.cut)
	}
	if cut = cmp.Or(kept.cut, cut); kept.size == 0 {
		return "", 0, cut
	}
	file := kept.file
	kept.file = nil
	return file.Name(), kept.size, errors.Join(cut, file.Close())
}
