package registrytest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// DigestTag is what GitLab makes of the tag sha256-HEX. On gitlab.com, reading
// it has given the manifest sha256:HEX (as reported to oras-go). No
// report says what writing it does, so there is a kind for each likely outcome.
type DigestTag string

const (
	// PlainTag is a tag like any other.
	PlainTag DigestTag = ""
	// ShadowedTag can be written and is listed, but reads as the digest.
	ShadowedTag DigestTag = "shadowed"
	// AliasTag is the digest in every request, so a write of other content is DIGEST_INVALID.
	AliasTag DigestTag = "alias"
)

var digestTagPattern = regexp.MustCompile(`^sha256-[0-9a-f]{64}$`)

// GitLab stands in for GitLab's registry, which has no referrers API, and refuses
// a media type that it does not know (as reported to ocx-sh/ocx) or a subject that it
// lacks. It is the stricter for layers, whose types some versions let pass.
func GitLab(t testing.TB, behind *Registry, digestTag DigestTag) *Registry {
	return (&front{serve: func(w http.ResponseWriter, c call, registry http.Handler) {
		if c.kind == "referrers" {
			http.NotFound(w, c.Request)
			return
		}
		if c.is(http.MethodPut, "manifests") {
			m := c.manifest()
			if unknown := unknownToGitLab(m); unknown != "" {
				RefuseInDetail(w, http.StatusBadRequest, "MANIFEST_INVALID", "manifest invalid", "unknown media type: "+unknown)
				return
			}
			if m.Subject != nil && read(c.Request, registry, c.repository+"/manifests/"+m.Subject.Digest.String()).Code != http.StatusOK {
				RefuseInDetail(w, http.StatusBadRequest, "MANIFEST_BLOB_UNKNOWN", "blob unknown to registry", m.Subject.Digest)
				return
			}
		}
		if digestTagPattern.MatchString(c.target) && (digestTag == AliasTag || digestTag == ShadowedTag && c.Method != http.MethodPut) {
			if c.Method == http.MethodPut {
				Refuse(w, http.StatusBadRequest, "DIGEST_INVALID", "provided digest did not match uploaded content")
				return
			}
			c.URL.Path = strings.TrimSuffix(c.URL.Path, c.target) + strings.Replace(c.target, "-", ":", 1)
		}
		registry.ServeHTTP(w, c.Request)
	}}).start(t, behind)
}

// unknownToGitLab goes by part of the media_types table in gitlab-org/container-registry.
func unknownToGitLab(m v1.Manifest) types.MediaType {
	known := []types.MediaType{
		"", types.OCIConfigJSON, types.OCILayer, types.OCILayerZStd, types.OCIUncompressedLayer,
		types.DockerConfigJSON, types.DockerLayer, types.DockerUncompressedLayer,
		"application/vnd.oci.empty.v1+json", "application/octet-stream", "application/tar+gzip",
		"application/vnd.cncf.helm.config.v1+json", "application/vnd.dev.cosign.simplesigning.v1+json", "application/vnd.dsse.envelope.v1+json",
	}
	used := []types.MediaType{types.MediaType(m.ArtifactType), m.Config.MediaType}
	for _, layer := range m.Layers {
		used = append(used, layer.MediaType)
	}
	for _, mediaType := range used {
		if !slices.Contains(known, mediaType) {
			return mediaType
		}
	}
	return ""
}
