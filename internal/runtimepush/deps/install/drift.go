package install

import (
	"fmt"
	"time"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/layer"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Drift is how the dependencies that run under dev differ from a clean install.
// Each difference is carried into the image, or refused, or warned of.
type Drift struct {
	// Allow names the packages that stay as a clean install has them, with nothing said.
	Allow project.Patterns
	// Same has the fingerprints of what an earlier build found to be unchanged, and StillSame those of this one.
	Same, StillSame map[string]bool
	// Began is a moment before any file was looked at.
	Began time.Time

	// Carried are files of this machine, under their paths in the image.
	Carried tree.Entries
	// Dropped are paths of the clean install, each a file or a folder.
	Dropped []string
	// Changed names the packages that the user should know to be carried.
	Changed  []string
	Notices  []string
	Warnings []string
	Refusals []error
}

// Amend makes a package what it is under dev: changed files are put in, and removed ones left out.
func (d *Drift) Amend(name string, changed tree.Entries, removed []string) {
	if len(changed)+len(removed) > 0 && !d.Allow.Match(name) {
		d.Carried, d.Dropped, d.Changed = append(d.Carried, changed...), append(d.Dropped, removed...), append(d.Changed, name)
	}
}

// Warn names a difference that may not matter.
func (d *Drift) Warn(name, format string, args ...any) {
	if !d.Allow.Match(name) {
		d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
	}
}

// Refuse stops the build.
func (d *Drift) Refuse(name, hint, format string, args ...any) {
	if !d.Allow.Match(name) {
		d.Refusals = append(d.Refusals, problem.New(problem.Local, format, args...).
			Hint("%s; to build all the same, list %s under image.allow.dependencies", hint, name))
	}
}

// Compare calls same, which reads files of this machine, unless it has said yes of them before, and they have not been touched since.
func (d *Drift) Compare(files tree.Entries, same func() (bool, error)) error {
	listing := layer.Spec{Entries: files}
	stamps := listing.Stamps(d.Began)
	fingerprint := listing.Shape()[:16] + stamps
	if !d.Same[fingerprint] {
		if ok, err := same(); !ok || err != nil || stamps == "" {
			return err
		}
	}
	d.StillSame[fingerprint] = true
	return nil
}
