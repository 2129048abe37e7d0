package runtimepush

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/registry/cosign"
)

// PushOptions say what to build, and where it goes.
type PushOptions struct {
	Options
	// Repository is "local", "oci:PATH" or "registry/repo".
	Repository string
	// Validate proves a build before it is published, and returns the
	// report to attach. If it is nil, the version is published without one.
	// failedBefore says that the repository has a failure of this very image.
	Validate func(ctx context.Context, built *Built, failedBefore bool) (report []byte, err error)
	// Signer, if set, signs the version before it is tagged.
	Signer *cosign.Signer
	// Channel, if set, is moved to the version. Force moves it without a passing report.
	Channel string
	Force   bool
	Gate    registry.Gate
	// DryRun does all but write to the repository.
	DryRun bool
}

// Pushed is the outcome of Push.
type Pushed struct {
	registry.Published
	Built  *Built
	Signed bool
	// Move is set if a channel was moved.
	Move *registry.Move
}

// Push builds, validates and publishes. Nothing is uploaded unless the guards pass and
// the version is free. Layers go up while the checks run, but only a pass gets a manifest.
func (b *Builder) Push(ctx context.Context, options PushOptions) (*Pushed, error) {
	repository, err := b.Registry.Open(options.Repository, options.Project.Name)
	if err != nil {
		return nil, err
	}
	if folder, isLayout := strings.CutPrefix(repository.String(), layoutScheme+":"); isLayout {
		options.Outputs = append(options.Outputs, folder)
	}
	repository.Gate = options.Gate
	p := &push{Builder: b, PushOptions: options, repository: repository}
	if err := p.checkOptions(); err != nil {
		return nil, err
	}
	p.ahead = p.newEarlyUpload(ctx)
	defer p.ahead.stop()
	built, source, err := p.buildAndAsk(ctx)
	if err != nil {
		return nil, err
	}
	unchanged, err := repository.CheckFree(ctx, options.Project.Version, built.Digest)
	if err != nil {
		return nil, err
	}
	p.ahead.addRest(built)
	p.failed = unchanged && p.Validate != nil && repository.HasFailed(ctx, built.Digest)
	attachments, err := p.attachments(ctx, built, source)
	if err != nil {
		return nil, err
	}
	if options.DryRun {
		reference := fmt.Sprintf("%s@%s", repository, built.Digest)
		return &Pushed{Built: built, Published: registry.Published{Digest: built.Digest, Reference: reference, Unchanged: unchanged}}, nil
	}
	return p.publish(ctx, built, attachments)
}

// push is one call of Push.
type push struct {
	*Builder
	PushOptions
	repository *registry.Repository
	ahead      *earlyUpload
	failed     bool
}

func (p *push) checkOptions() error {
	if p.Channel != "" {
		if err := registry.CheckChannel(p.Channel); err != nil {
			return err
		}
	}
	switch {
	case p.Signer != nil && p.Channel != "" && p.Gate.Signer.Rejects(p.Signer):
		return problem.New(problem.Local, "the channel %s takes only what %s has signed, and this is another key", p.Channel, p.Gate.Signer).
			Hint("give --key the private key of that one")
	case p.Signer != nil:
		return p.repository.CheckSignable("--sign")
	case p.Channel != "" && p.Gate.Signer != nil:
		return p.repository.CheckSignable("release.verify")
	}
	return nil
}

// lookAhead finds what would stop the push, and says whether layers may be sent before the checks have passed.
func (p *push) lookAhead(ctx context.Context) (early bool, err error) {
	_, taken, err := p.repository.Version(ctx, p.Project.Version)
	if taken || err != nil {
		return false, err
	}
	if p.Channel != "" && p.Validate == nil && !p.Force {
		return false, problem.New(problem.Local, "the channel %s takes only a version with a passing report, and validation is being skipped", p.Channel).
			Hint("leave out --skip-validate, or add --force")
	}
	if p.Channel != "" && p.Gate.Signer != nil && p.Signer == nil {
		return false, problem.New(problem.Local, "with release.verify, the channel %s takes only a signed version", p.Channel).Hint("add %s", strings.Join(p.Gate.Signer.SigningFlags(), " "))
	}
	p.adviseSource(ctx)
	if p.DryRun {
		return false, nil
	}
	// Nothing would ever remove a failed build's layers from a layout.
	return p.repository.IsRemote(), p.repository.CheckAccess(ctx)
}

// adviseSource warns before the push that makes a package on GHCR, where only one from a workflow is linked by itself.
func (p *push) adviseSource(ctx context.Context) {
	if !strings.HasPrefix(p.repository.String(), "ghcr.io/") || p.Project.Image.Source != "" || proc.Getenv(p.Preparer.Environ, "GITHUB_ACTIONS") == "true" {
		return
	}
	if _, err := p.repository.Newest(ctx); problem.KindOf(err) == problem.Refused {
		p.Observer.Warn("GHCR will not link this new package to your repository, so its workflows cannot push to it: " +
			"set image.source in runtime.yaml to the repository's address, or give it access in the package's settings")
	}
}

// buildAndAsk asks the registry and git while it builds, since on a warm cache
// each takes as long. A refusal from the registry stops the build.
func (p *push) buildAndAsk(ctx context.Context) (built *Built, source registry.Source, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		early, err := p.lookAhead(ctx)
		if early && err == nil {
			p.ahead.begin()
		}
		return err
	})
	group.Go(func() error {
		var err error
		if source, err = describeSource(ctx, p.Project, p.Preparer.Environ); err != nil && ctx.Err() == nil {
			p.Observer.Warn("the source commit is not recorded: " + err.Error())
		}
		return nil
	})
	group.Go(func() (err error) {
		built, err = p.build(ctx, p.Options, p.ahead.add)
		return err
	})
	err = group.Wait()
	return built, source, err
}

func (p *push) attachments(ctx context.Context, built *Built, source registry.Source) ([]registry.Attachment, error) {
	sbom, err := built.sbom(p.Project.Config)
	if err != nil {
		return nil, err
	}
	origin, err := source.Attachment()
	if err != nil {
		return nil, err
	}
	attachments := []registry.Attachment{{Kind: registry.SBOM, Content: sbom}, origin}
	if p.Validate != nil {
		report, err := p.Validate(ctx, built, p.failed)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, registry.Attachment{Kind: registry.Report, Content: report})
	}
	return attachments, nil
}

func (p *push) publish(ctx context.Context, built *Built, attachments []registry.Attachment) (*Pushed, error) {
	if err := p.ahead.wait(); err != nil {
		return nil, err
	}
	published, err := p.repository.Publish(ctx, registry.Release{
		Version: p.Project.Version, Artifact: built.Artifact, Attachments: attachments, Signer: p.Signer,
		Progress: func(done, total int64) { p.Observer.Progress(Uploading, done, total) },
	})
	if err != nil {
		return nil, err
	}
	pushed := &Pushed{Published: published, Built: built, Signed: p.Signer != nil}
	if p.Channel == "" {
		if p.failed && p.repository.HasFailed(ctx, built.Digest) {
			p.Observer.Warn("this version still has a failure, in a check that this push did not make; `oc runtime inspect` shows it")
		}
		return pushed, nil
	}
	move, err := p.repository.Promote(ctx, p.Project.Version, p.Channel, p.Force)
	if err != nil {
		return nil, fmt.Errorf("%s is published, but the channel %s was not moved: %w", published.Reference, p.Channel, err)
	}
	pushed.Move = &move
	return pushed, nil
}
