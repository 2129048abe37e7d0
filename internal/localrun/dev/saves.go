package dev

import (
	"context"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/dev/watch"
	"github.com/oc-runtime/oc/internal/project"
)

// Saves tells when to run a project's tests again: after a save of its source, or of another of their inputs.
type Saves struct {
	dir     string
	watcher *watch.Watcher
	// seen is the inputs' fingerprint as the run began.
	seen uint64
	// due means that a file was saved during the build.
	due bool
}

// WatchSaves watches the project in dir, unless that is empty. home is OC_HOME, and written is a file that each run writes.
func WatchSaves(dir, home, written string) (*Saves, error) {
	own := []string{fsutil.RealPath(home)}
	if written != "" {
		own = append(own, fsutil.RealPath(written))
	}
	watcher, err := watch.New(dir, own...)
	return &Saves{dir: dir, watcher: watcher}, err
}

// Follow names the other files and folders that this run reads.
func (s *Saves) Follow(inputs ...string) {
	s.watcher.SetAside(inputs...)
	s.seen = s.watcher.AsideStamp()
}

// Built is for when the run's build has ended, well or not.
func (s *Saves) Built() {
	if p, err := project.Load(s.dir); err == nil {
		s.watcher.SetSiblings(p.Siblings())
	}
	s.due = s.watcher.AfterBuild()
}

// Ran is for when the run has ended, before the author is asked for a save. What is written from then on is theirs.
func (s *Saves) Ran() { s.watcher.AfterBrain() }

// Await returns at the next save, or at once if there was one during the run. warn is told of saves that will go unseen.
func (s *Saves) Await(ctx context.Context, warn func(error)) error {
	for due := s.due; !due && len(s.watcher.Edits()) == 0 && s.watcher.AsideStamp() == s.seen; {
		if err := s.watcher.NewTrouble(); err != nil {
			warn(err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.watcher.Wake():
		}
	}
	s.due = false
	return nil
}

// Close stops watching.
func (s *Saves) Close() error { return s.watcher.Close() }
