package registrytest

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// visitor uses a repository through go-containerregistry, and so with none of oc's code.
type visitor struct {
	t    *testing.T
	repo name.Repository
}

func visit(t *testing.T, server *Registry) visitor {
	repo, err := name.NewRepository(server.Host + "/public/demo")
	check(t, err)
	return visitor{t, repo}
}

func (v visitor) push(tag string, image v1.Image) error {
	return remote.Write(v.repo.Tag(tag), image, remote.WithAuth(&authn.Basic{Username: User, Password: Password}))
}

func (v visitor) pull(tag string) error {
	_, err := remote.Get(v.repo.Tag(tag), remote.WithRetryStatusCodes())
	return err
}

func (v visitor) want(err error, refusal string) {
	v.t.Helper()
	if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
		v.t.Errorf("got %v, want %q", err, refusal)
	}
}

func TestGitLab(t *testing.T) {
	digest, err := empty.Image.Digest()
	check(t, err)
	other := mutate.Annotations(empty.Image, map[string]string{"a": "b"}).(v1.Image)
	for kind, refusal := range map[DigestTag]string{PlainTag: "", ShadowedTag: "", AliasTag: "DIGEST_INVALID"} {
		v := visit(t, GitLab(t, Start(t, Options{}), kind))
		v.want(v.push("1", empty.Image), "")
		v.want(v.push("2", mutate.ConfigMediaType(empty.Image, "application/x-new")), "unknown media type: application/x-new")
		v.want(v.push("sha256-"+digest.Hex, other), refusal)
		if got, err := remote.Head(v.repo.Tag("sha256-" + digest.Hex)); err != nil || (got.Digest == digest) == (kind == PlainTag) {
			t.Errorf("the %q tag reads as %v: %v", kind, got, err)
		}
	}
}

func TestDockerHub(t *testing.T) {
	hub := DockerHub(t, InMemory(t, true), 1)
	v := visit(t, hub.Registry)
	v.want(v.push("1", empty.Image), "")
	v.want(v.pull("1"), "")
	v.want(v.pull("1"), "TOOMANYREQUESTS")
	v.want(remote.Write(v.repo.Tag("2"), empty.Image), "UNAUTHORIZED")
	if pulls := hub.Pulls(); pulls != 1 {
		t.Errorf("counted %d pulls", pulls)
	}
}

func TestGHCR(t *testing.T) {
	packages := GHCR(t, Start(t, Options{}))
	v := visit(t, packages.Registry)
	v.want(v.pull("1"), "DENIED")
	labelled, err := mutate.Config(empty.Image, v1.Config{Labels: map[string]string{sourceKey: "https://example.com/demo"}})
	check(t, err)
	v.want(v.push("1", labelled), "")
	v.want(v.pull("1"), "")
	if source := packages.Source("public/demo"); source != "https://example.com/demo" {
		t.Errorf("the source is %q", source)
	}
}
