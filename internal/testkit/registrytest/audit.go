package registrytest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// Tagged is what a tag holds.
type Tagged struct {
	Digest    string
	Referrers int
}

// Audit fails the test unless every tag in an open repository, and all that
// refers to it, can be downloaded whole. It uses none of oc's code.
func Audit(t testing.TB, repository string) map[string]Tagged {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s is not consistent: %v", repository, err)
		}
	}
	repo, err := name.NewRepository(repository)
	must(err)
	puller, err := remote.NewPuller()
	must(err)
	reuse := remote.Reuse(puller)
	tags, err := remote.List(repo, reuse)
	if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
		return nil
	}
	must(err)
	found := map[string]Tagged{}
	for _, tag := range tags {
		top, err := remote.Get(repo.Tag(tag), reuse)
		must(err)
		referrers, err := remote.Referrers(repo.Digest(top.Digest.String()), reuse)
		must(err)
		listed, err := referrers.IndexManifest()
		must(err)
		must(download(repo, append(listed.Manifests, top.Descriptor), reuse))
		found[tag] = Tagged{Digest: top.Digest.String(), Referrers: len(listed.Manifests)}
	}
	return found
}

// download reads manifests and all that they list. The library verifies each digest.
func download(repo name.Repository, manifests []v1.Descriptor, reuse remote.Option) error {
	for _, entry := range manifests {
		got, err := remote.Get(repo.Digest(entry.Digest.String()), reuse)
		if err != nil {
			return err
		}
		var parts struct {
			Manifests, Layers []v1.Descriptor
			Config            *v1.Descriptor
		}
		if err := json.Unmarshal(got.Manifest, &parts); err != nil {
			return err
		}
		if parts.Config != nil {
			parts.Layers = append(parts.Layers, *parts.Config)
		}
		for _, blob := range parts.Layers {
			if err := downloadBlob(repo.Digest(blob.Digest.String()), reuse); err != nil {
				return fmt.Errorf("a blob of %s: %w", entry.Digest, err)
			}
		}
		if err := download(repo, parts.Manifests, reuse); err != nil {
			return err
		}
	}
	return nil
}

func downloadBlob(digest name.Digest, reuse remote.Option) error {
	layer, err := remote.Layer(digest, reuse)
	if err != nil {
		return err
	}
	content, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}
