package registry

import (
	"context"
	"errors"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// Export is a layout that takes builds. Unlike a release, a build replaces the
// one before it. Both may be in one folder, so both go through the same store.
type Export struct{ folder *layout }

// NewExport checks that dir is a layout or can become one. It creates nothing.
func NewExport(dir string) (*Export, error) {
	folder := sharedLayout(dir)
	return &Export{folder}, folder.checkFolder()
}

// Write stores a build under its version's tag, unless that is a published version's.
func (e *Export) Write(ctx context.Context, version string, artifact Artifact) error {
	r, tag := &Repository{store: e.folder}, VersionTag(version)
	var content uploadSet
	top, err := content.add(artifact)
	if err != nil {
		return err
	}
	// Once before any layer is copied, and again where no push can come between.
	if err := e.refusePublished(tag, top); err != nil {
		return err
	}
	if err := r.send(ctx, content, nil); err != nil {
		return err
	}
	return r.store.exclusively(ctx, func() error {
		if err := e.refusePublished(tag, top); err != nil {
			return err
		}
		return r.putManifest(ctx, tag, top)
	})
}

// refusePublished knows a published version by its attachments. It goes by the
// index alone, so that a build can replace one whose files are damaged.
func (e *Export) refusePublished(tag string, build manifest) error {
	held, err := e.folder.resolve(tag)
	if err == nil && held != build.digest {
		if _, err = e.folder.resolve(referrersTag(held)); err == nil {
			return problem.New(problem.Conflict, "%s%s:%s is a published version, and this build has other content", layoutPrefix, e.folder.dir, tag).
				Hint("write to another folder, or raise `version` in %s", project.ConfigName)
		}
	}
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}
