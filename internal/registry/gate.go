package registry

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/kballard/go-shellquote"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry/cosign"
	"github.com/oc-runtime/oc/internal/scenario"
)

const makeOne = "make one with `%s`, or pass --force"

// Gate is what a version needs before a channel may point at it. The zero value asks for a passing report.
type Gate struct {
	Strict, Deep bool
	// Signer, if set, must have signed the version, and only the reports that they attest count.
	Signer *cosign.Verifier
	// runtime is the name that a signed image must have, since one key may sign several.
	runtime string
	// scenarios is the project's folder of them, if it has one.
	scenarios string
}

// NewGate returns the gate that a project's release settings describe.
func NewGate(p *project.Project, environ []string) Gate {
	g := Gate{Strict: p.Release.Strict, Deep: p.Release.Deep, Signer: cosign.NewVerifier(p, environ), runtime: p.Name}
	folder := filepath.Join(p.Dir, scenario.FolderName)
	if _, err := os.Stat(folder); err == nil {
		g.scenarios = folder
	}
	return g
}

func (g Gate) asksMore() bool { return g.Strict || g.Deep || g.Signer != nil }

// Flags are those of a run whose report would do.
func (g Gate) Flags() (flags []string) {
	if g.Strict {
		flags = append(flags, "--strict")
	}
	if g.Deep {
		flags = append(flags, "--deep")
	}
	return flags
}

// recheck is the command that gives a version the report that the gate asks for. What is to be signed goes by its digest.
func (r *Repository) recheck(version string, digest v1.Hash) string {
	target, flags := VersionTag(version), r.Gate.Flags()
	if r.Gate.scenarios != "" {
		flags = append(flags, "--scenarios", r.Gate.scenarios)
	}
	if r.Gate.Signer != nil {
		target, flags = digest.String(), append(flags, r.Gate.Signer.SigningFlags()...)
	}
	return shellquote.Join(append([]string{"oc", "runtime", "validate", r.place.at(target), "--attach"}, flags...)...)
}

// HasFailed reports whether a failure is attached to an image, and stands. It is false if that cannot be learnt.
func (r *Repository) HasFailed(ctx context.Context, digest v1.Hash) bool {
	all, _ := r.reportsOf(ctx, digest) // whoever goes on to write there meets the same error
	return all.failure(false) != nil
}

func (all reports) passed(g Gate) bool {
	return slices.ContainsFunc(all, func(c *Conformance) bool { return c.OK && (c.Strict || !g.Strict) && (c.Deep() || !g.Deep) })
}

// admit holds a version to the gate, and says whether it took force. That excuses no signature.
func (r *Repository) admit(ctx context.Context, version string, target manifest, force bool) (forced bool, err error) {
	gate, name := r.Gate, cmp.Or(version, target.digest.String())
	command := r.recheck(name, target.digest)
	var all reports
	if gate.Signer != nil {
		all, err = r.requireSigned(ctx, name, target, command)
		if err != nil {
			return false, err
		}
	} else if all, err = r.reportsOf(ctx, target.digest); err != nil && (!force || problem.KindOf(err) != problem.Local) {
		return false, err
	}
	failure := all.failure(gate.Strict)
	switch {
	case failure == nil && all.passed(gate):
		return false, nil
	case force:
		return true, nil
	case failure != nil || len(all) > 0 && !all.passed(Gate{}):
		failure = cmp.Or(failure, all.counted())
		which := ""
		if ids := failure.objections(gate.Strict || failure.Strict); len(ids) > 0 {
			which = ": " + phrase.Some(ids)
		}
		if failure.OK {
			return false, problem.New(problem.Runtime, "version %s of %s has warnings, which release.strict forbids%s", name, r, which).
				Hint("mend them in a new version, or pass --force")
		}
		return false, problem.New(problem.Runtime, "version %s of %s failed its conformance checks%s", name, r, which).
			Hint("see how with `oc runtime inspect %s`; this stands until a later report passes checks of those names, or you pass --force", r.place.at(VersionTag(name)))
	case len(all) > 0:
		return false, problem.New(problem.Runtime, "version %s of %s has no report made with %s, which `release` in %s asks for", name, r, strings.Join(gate.Flags(), " "), project.ConfigName).
			Hint(makeOne, command)
	case gate.Signer != nil:
		return false, problem.New(problem.Runtime, "version %s of %s has no conformance report that %s attests", name, r, gate.Signer).
			Hint(makeOne, command)
	}
	return false, problem.New(problem.Runtime, "version %s of %s has no conformance report", name, r).
		Hint(makeOne, command)
}

func (r *Repository) reportsOf(ctx context.Context, digest v1.Hash) (reports, error) {
	list, err := r.referrers(ctx, digest)
	if err != nil {
		return nil, err
	}
	return r.attachedReports(ctx, list)
}

// requireSigned returns the attested reports. signing is the command that would sign the version.
func (r *Repository) requireSigned(ctx context.Context, version string, target manifest, signing string) (reports, error) {
	trusted, attested, err := r.verify(ctx, target.digest)
	if err != nil {
		return nil, err
	} else if !trusted {
		return nil, problem.New(problem.Runtime, "version %s of %s is not signed by %s, which release.verify asks for", version, r, r.Gate.Signer).
			Hint("if you know that you built this digest, check and sign it with `%s`", signing)
	}
	// A signature covers the image, but not the tag that leads to it.
	images, err := r.describeImages(ctx, target)
	for _, image := range images {
		name, built := image.Labels[project.LabelName], image.Labels[project.LabelVersion]
		if err == nil && (name != r.Gate.runtime || built != version && !isDigest(version)) {
			return nil, problem.New(problem.Runtime, "version %s of %s is an image that was signed as %q", version, r, name+" "+built).
				Hint("if that is not this project under an earlier name, someone has moved the tag or rewritten the history")
		}
	}
	return attested, err
}
