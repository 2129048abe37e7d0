package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
)

// registryTimeout cuts short the retries that suit a push.
const registryTimeout = 10 * time.Second

// examineProject returns nil unless there is a valid project.
func examineProject(dir string) (*project.Project, Finding) {
	p, err := project.Load(cmp.Or(dir, "."))
	if err == nil {
		if _, err := p.LoadSkills(); err != nil {
			return p, judge("project", "", err, Fail)
		}
		return p, Finding{ID: "project", Status: Pass, Message: fmt.Sprintf("%s %s, with sdk %s", p.Name, p.Version, p.SDK)}
	}
	if _, absent := os.Stat(project.ConfigName); dir == "" && errors.Is(absent, fs.ErrNotExist) {
		return nil, judge("project", "", err, Note)
	}
	return nil, judge("project", "", err, Fail)
}

func examineRegistries(ctx context.Context, p *project.Project, home string, environ []string) []Finding {
	client := registry.NewClient(home, environ)
	ask := func(id string, check func(context.Context, *registry.Client, *project.Project) (string, error)) Finding {
		ctx, cancel := context.WithTimeout(ctx, registryTimeout)
		defer cancel()
		message, err := check(ctx, client, p)
		if err != nil && ctx.Err() != nil {
			err = problem.New(problem.Transient, "the registry of image.%s did not answer in %s", id, registryTimeout).
				Hint("check its address and your network; behind a proxy, set HTTPS_PROXY")
		}
		return judge(id, message, err, Warn)
	}
	return []Finding{ask("base", checkBase), ask("repository", checkRepository)}
}

// checkBase reads the base's manifests, and none of its layers.
func checkBase(ctx context.Context, client *registry.Client, p *project.Project) (string, error) {
	base, err := p.BaseImage()
	if err != nil || base == project.Scratch {
		return "scratch, which needs no registry", err
	}
	if _, err := p.ReadLock(); err != nil {
		return "", err
	}
	targets, err := project.ParsePlatforms(p.Image.Platforms)
	if err != nil {
		return "", err
	}
	for _, target := range targets {
		if _, err := client.Fetch(ctx, registry.Anchor(base, p.Dir), v1.Platform{OS: target.OS, Architecture: target.Arch}); err != nil {
			return "", err
		}
	}
	return base + " can be fetched", nil
}

func checkRepository(ctx context.Context, client *registry.Client, p *project.Project) (string, error) {
	repository, err := client.Open(registry.Anchor(p.Image.Repository, p.Dir), p.Name)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("you can push to %s", repository), repository.CheckAccess(ctx)
}
