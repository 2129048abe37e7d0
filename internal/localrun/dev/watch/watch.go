// Package watch tells when the author has saved a project's source, as opposed
// to its build or its brain writing there.
//
// Nothing says who wrote a file, so the caller says what was running: it looks
// with Edits while idle, with AfterBuild after a build, and with AfterBrain
// after the brain has started or taken a turn.
package watch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	maxFiles = 20000
	// settle lets an editor finish a save, or a formatter a whole tree.
	settle = 100 * time.Millisecond
)

// Watcher watches one project. Only Wake is for more than one goroutine.
type Watcher struct {
	dir  string
	skip []string
	// siblings are the folders outside dir that the project is built from too.
	siblings []string
	// aside are the files and folders whose saves wake the caller, but are no edits.
	aside  []string
	notify *fsnotify.Watcher
	wake   chan struct{}
	relay  sync.WaitGroup

	files map[string]stamp
	// generated are the files that the build or the brain is known to write.
	generated map[string]bool
	// doubted changed during the last build, by its hand or the author's.
	doubted []string
	// rewritten are the dotenv files that changed while the brain was last at work.
	rewritten []string
	pending   map[string]bool
	// err is why the last look did not cover the whole project.
	err  error
	told bool
}

type stamp struct{ size, modified int64 }

// New watches dir, which may be empty for none, except for the given absolute paths.
func New(dir string, skip ...string) (*Watcher, error) {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &Watcher{dir: dir, skip: skip, notify: notify, wake: make(chan struct{}, 1), generated: map[string]bool{}, pending: map[string]bool{}}
	w.relay.Go(w.relayEvents)
	if w.files, err = w.scan(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// SetSiblings watches other folders as parts of the project. What a new one holds now is no edit.
func (w *Watcher) SetSiblings(dirs []string) {
	for _, dir := range dirs {
		if !slices.Contains(w.siblings, dir) {
			w.err = cmp.Or(w.err, w.scanFolder(dir, w.files))
		}
	}
	w.siblings = dirs
}

// Close stops watching.
func (w *Watcher) Close() error {
	defer w.relay.Wait()
	return w.notify.Close()
}

// NewTrouble says, once, why some saves have begun to go unseen.
func (w *Watcher) NewTrouble() error {
	if w.err == nil || w.told {
		return nil
	}
	w.told = true
	return w.err
}

// Wake receives when it is worth calling Edits.
func (w *Watcher) Wake() <-chan struct{} { return w.wake }

func (w *Watcher) relayEvents() {
	var settled <-chan time.Time
	for {
		select {
		case event, open := <-w.notify.Events:
			if !open {
				return
			}
			if !isLitter(filepath.Base(event.Name)) {
				settled = time.After(settle)
			}
		case <-w.notify.Errors: // events were lost
			settled = time.After(settle)
		case <-settled:
			w.signal()
		}
	}
}

func (w *Watcher) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Edits returns the files that the author has changed since it last returned any.
func (w *Watcher) Edits() []string {
	for name := range w.changes() {
		w.pending[name] = true
	}
	edits := slices.Sorted(maps.Keys(w.pending))
	clear(w.pending)
	return edits
}

// AfterBrain accounts for what changed while the brain was at work. Only a
// change to existing source counts as an edit.
func (w *Watcher) AfterBrain() {
	rewrittenBefore := w.rewritten
	w.rewritten = nil
	for name, isNew := range w.changes() {
		if isDotenv(name) {
			w.rewritten = append(w.rewritten, name)
		}
		switch {
		case slices.Contains(rewrittenBefore, name):
			// A brain that keeps a token there would be restarted for ever.
		case !isNew && isSource(name):
			w.pending[name] = true
			w.signal()
		case isNew && !isSource(name):
			w.generated[name] = true
		}
	}
}

// AfterBuild accounts for what changed during a build. It reports whether the
// author may have saved meanwhile, in which case the build has to run again. A
// file that changes that time too is the build's own.
func (w *Watcher) AfterBuild() (again bool) {
	doubtedBefore := w.doubted
	w.doubted = nil
	for name, isNew := range w.changes() {
		switch {
		case inOutputFolder(name) || slices.Contains(doubtedBefore, name):
			w.generated[name] = true
		case isNew || !isSource(name):
			w.generated[name] = !isSource(name)
		default:
			w.doubted = append(w.doubted, name)
		}
	}
	return len(w.doubted) > 0
}

// changes maps each file that differs from the last look, generated ones
// aside, to whether it is new.
func (w *Watcher) changes() map[string]bool {
	// If the tree has outgrown a limit since New, the part within it is still compared.
	now, err := w.scan()
	w.err = err
	changed := map[string]bool{}
	for name, current := range now {
		if before, existed := w.files[name]; before != current {
			changed[name] = !existed
		}
	}
	for name := range w.files {
		if _, exists := now[name]; !exists && err == nil {
			changed[name] = false
		}
	}
	w.files = now
	maps.DeleteFunc(changed, func(name string, _ bool) bool { return w.generated[name] })
	return changed
}

func (w *Watcher) scan() (map[string]stamp, error) {
	w.AsideStamp()
	files := map[string]stamp{}
	var err error
	for _, dir := range append([]string{w.dir}, w.siblings...) {
		err = cmp.Or(err, w.scanFolder(dir, files))
	}
	return files, err
}

func (w *Watcher) scanFolder(dir string, files map[string]stamp) error {
	prefix, _ := filepath.Rel(w.dir, dir) // both are absolute, or there is nothing to watch
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // it has just gone, or is not ours to read
		case entry.IsDir() && path != dir && (isForeignFolder(entry.Name()) || slices.Contains(w.aside, path) || slices.Contains(w.skip, path)):
			return fs.SkipDir
		case entry.IsDir():
			if err := w.notify.Add(path); errors.Is(err, syscall.ENOSPC) {
				// Not wrapped, as it would pass for a full disk.
				return errors.New("this machine watches all the folders that fs.inotify.max_user_watches allows")
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		case len(files) == maxFiles:
			return fmt.Errorf("the project has more than %d files", maxFiles)
		case !isLitter(entry.Name()) && !slices.Contains(w.skip, path):
			if info, err := entry.Info(); err == nil {
				files[filepath.Join(prefix, strings.TrimPrefix(path, dir))] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
		return nil
	})
}
