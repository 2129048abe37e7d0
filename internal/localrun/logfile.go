package localrun

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/oc-runtime/oc/internal/localrun/store"
)

// maxLogBytes is the size at which a log is set aside. One older file is kept.
const maxLogBytes = 8 << 20

// logFile is a brain's log, bounded however much the brain writes.
type logFile struct {
	mu   sync.Mutex
	path string
	file *os.File
	size int64
}

func openLogFile(path string) (*logFile, error) {
	l := &logFile{path: path}
	return l, l.open()
}

func (l *logFile) open() (err error) {
	if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	info, err := l.file.Stat()
	if err != nil {
		return errors.Join(err, l.file.Close())
	}
	l.size = info.Size()
	return nil
}

// Write never fails.
func (l *logFile) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size >= maxLogBytes {
		_ = errors.Join(l.file.Close(), os.Rename(l.path, filepath.Join(filepath.Dir(l.path), store.OlderLogName)), l.open()) // a full disk must not close the pipe under the brain
	}
	written, _ := l.file.Write(p) // nor here, where it costs only lines of the log
	l.size += int64(written)
	return len(p), nil
}

func (l *logFile) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
