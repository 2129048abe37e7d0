package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
)

func repositoryFlag(cmd *cobra.Command, repository *string) {
	cmd.Flags().StringVar(repository, "repository", "", "use registry/repo, oci:PATH or local/NAME, instead of the one in runtime.yaml")
}

// releaseGate is that of the project in dir, whichever repository is named. The current folder may be inside a project, or in none.
func (a *app) releaseGate(dir string) (registry.Gate, error) {
	if dir == "." {
		if dir = project.Around(dir); dir == "" {
			return registry.Gate{}, nil
		}
	}
	p, err := project.Load(dir)
	if err != nil {
		return registry.Gate{}, err
	}
	return registry.NewGate(p, a.environ), nil
}

// readingGate is releaseGate for a command that moves nothing, and so can do without.
func (a *app) readingGate(dir string) registry.Gate {
	gate, err := a.releaseGate(dir)
	if err != nil {
		a.ui.Warnf("no signature is verified, since the project cannot be read: %v", err)
	}
	return gate
}

// openForMove is openReleases for a command that moves a channel.
func (a *app) openForMove(cmd *cobra.Command, repository, dir string) (*registry.Repository, error) {
	releases, err := a.openReleases(cmd, repository, dir)
	if err == nil {
		releases.Gate, err = a.releaseGate(dir)
	}
	return releases, err
}

// openReleases returns the repository that --repository names, or else that of the project in dir.
func (a *app) openReleases(cmd *cobra.Command, repository, dir string) (*registry.Repository, error) {
	client, err := a.registryClient()
	if err != nil {
		return nil, err
	}
	// An empty flag is an error too: an unset variable must not move a channel elsewhere.
	given := cmd.Flags().Changed("repository")
	if given && repository != "local" {
		return client.Open(repository, "")
	}
	p, err := project.Load(dir)
	if err != nil && dir == "." && !project.Exists(dir) {
		return nil, problem.New(problem.Local, "%w", err).Hint("name the project's folder, or pass --repository with registry/repo, oci:PATH or local/NAME")
	} else if err != nil {
		return nil, err
	}
	if !given {
		repository = registry.Anchor(p.Image.Repository, p.Dir)
	}
	return client.Open(repository, p.Name)
}

// registryText makes a value from a registry Safe, and keeps it from forging a line of its own.
func registryText(text string) string {
	return phrase.Safe(strings.Join(strings.Fields(text), " "))
}

// releaseName is a version, or the start of the digest of an image that has none.
func releaseName(version, digest string) string {
	if version == "" {
		return briefDigest(digest)
	}
	return registryText(version)
}

func briefDigest(digest string) string { return registryText(fmt.Sprintf("%.19s", digest)) }
