package fsutil

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/google/renameio/v2"
)

// Temp is a folder that lasts while its maker does. The maker holds a lock on
// it, which the kernel drops when the process dies, so a later run can tell
// what was left behind from what is in use.
type Temp struct {
	Dir  string
	lock *os.File
}

// NewTemp makes a folder in parent, and removes those of the same prefix that a killed process left.
func NewTemp(parent, prefix string) (*Temp, error) {
	SweepTemps(parent, prefix)
	for {
		dir, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		if lock, err := Claim(dir); !errors.Is(err, ErrTaken) {
			return &Temp{Dir: dir, lock: lock}, err
		}
	}
}

// SweepTemps removes the folders of NewTemp whose makers have died.
func SweepTemps(parent, prefix string) {
	Sweep(parent, regexp.MustCompile(`^`+regexp.QuoteMeta(prefix)+`\d+$`))
}

// Remove deletes the folder.
func (t *Temp) Remove() error { return errors.Join(RemoveAll(t.Dir), t.lock.Close()) }

// PendingSuffix matches the end of the name of a file that Replace has not yet put in place:
// renameio's random 63-bit number, which no file of the user's is likely to have.
const PendingSuffix = `\d{10,19}$`

// Replace gives path the content that write makes, whole or not at all. It
// removes what a killed process left of an earlier try.
func Replace(path string, write func(io.Writer) error, options ...renameio.Option) error {
	return withPending(path, options, func(file *renameio.PendingFile) error {
		if err := write(file); err != nil {
			return err
		}
		return file.CloseAtomicallyReplace()
	})
}

// Create makes a file whole or not at all, and fails with fs.ErrExist if the name is taken.
func Create(path string, content []byte, mode os.FileMode) error {
	return withPending(path, []renameio.Option{renameio.WithPermissions(mode)}, func(file *renameio.PendingFile) error {
		_, err := file.Write(content)
		if err = errors.Join(err, file.Sync()); err != nil {
			return err
		}
		return os.Link(file.Name(), path)
	})
}

func withPending(path string, options []renameio.Option, use func(*renameio.PendingFile) error) error {
	dir := filepath.Dir(path)
	Sweep(dir, regexp.MustCompile(`^\.`+regexp.QuoteMeta(filepath.Base(path))+PendingSuffix))
	file, err := renameio.NewPendingFile(path, append(options, renameio.WithTempDir(dir))...)
	if err != nil {
		return err
	}
	defer file.Cleanup() // what it leaves, the next Sweep removes
	lock, err := Claim(file.Name())
	if errors.Is(err, ErrTaken) {
		return withPending(path, options, use)
	} else if err != nil {
		return err
	}
	defer lock.Close() // nothing was written through it
	return use(file)
}

// ReplaceWith is Replace for content that is at hand.
func ReplaceWith(path string, content []byte, options ...renameio.Option) error {
	return Replace(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}, options...)
}

// ErrTaken means that another process has claimed a path, or has swept it away.
var ErrTaken = errors.New("another process has taken it")

// Claim keeps Sweep off a file or folder until the result is closed.
func Claim(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil, ErrTaken
	} else if err != nil {
		return nil, err
	}
	// On a file system with no locks, any other error stops Sweep as well.
	if errors.Is(lock(file), syscall.EWOULDBLOCK) || !isAt(file, path) {
		return nil, errors.Join(ErrTaken, file.Close())
	}
	return file, nil
}

// Sweep removes the user's entries of dir that match and that nobody has
// claimed. One that cannot be removed does no harm, and waits for the next time.
func Sweep(dir string, name *regexp.Regexp) {
	entries, _ := os.ReadDir(dir) // whoever writes there next will report it
	for _, entry := range entries {
		if name.MatchString(entry.Name()) {
			sweep(filepath.Join(dir, entry.Name()))
		}
	}
}

func sweep(path string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close() // it was opened only to be locked
	info, err := file.Stat()
	if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && lock(file) == nil && isAt(file, path) {
		_ = RemoveAll(path) // see Sweep
	}
}

func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

func isAt(file *os.File, path string) bool {
	held, heldErr := file.Stat()
	named, namedErr := os.Lstat(path)
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}
