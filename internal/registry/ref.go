package registry

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
)

const (
	localStore   = "local"
	layoutPrefix = "oci:"

	repositoryForms = "write registry/repo (in lower case, such as ghcr.io/acme/reviewer), oci:PATH or local"
	refForms        = "write registry/repo:TAG, registry/repo@DIGEST, oci:PATH:TAG or local/NAME:TAG"
)

// These are the grammars of the OCI distribution specification.
var (
	componentPattern = regexp.MustCompile(`^[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*$`)
	tagPattern       = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

// place is where a repository is. Exactly one field is set.
type place struct {
	local  string
	path   string
	remote name.Repository
}

func (p place) String() string {
	switch {
	case p.local != "":
		return localStore + "/" + p.local
	case p.path != "":
		return layoutPrefix + p.path
	}
	return p.remote.Name()
}

// at returns the REF of a tag or a digest in p.
func (p place) at(target string) string {
	switch {
	case target == "":
		return p.String()
	case isDigest(target):
		return p.String() + "@" + target
	}
	return p.String() + ":" + target
}

func isDigest(target string) bool { return strings.Contains(target, ":") }

// IsRef reports whether a DIR|REF argument that is not an existing folder reads as a REF.
func IsRef(argument string) bool {
	return !isPath(argument) && (strings.Contains(argument, ":") || namesPlace(argument))
}

// namesPlace reports whether a REF says where it is. Docker takes one that does not to be on Docker Hub.
func namesPlace(ref string) bool {
	first, _, nested := strings.Cut(ref, "/")
	return strings.HasPrefix(ref, layoutPrefix) || nested && (first == localStore || namesHost(first))
}

// CheckRuntimeRef keeps a runtime's bare name from being sought on Docker Hub, as a base's is.
func CheckRuntimeRef(ref string) error {
	if namesPlace(ref) {
		return nil
	}
	return problem.New(problem.Local, "the image names no registry").Hint("for one pushed on this machine, write local/NAME:TAG; else registry/repo:TAG")
}

func isPath(text string) bool { return strings.IndexAny(text, "./~") == 0 }

// namesHost is Docker's rule for telling a registry from the start of a path.
func namesHost(component string) bool {
	return strings.ContainsAny(component, ".:") || component == "localhost"
}

// Anchor makes a relative oci:PATH start from dir, as one in runtime.yaml
// should. Any other repository or REF is returned as it is.
func Anchor(ref, dir string) string {
	if path, ok := strings.CutPrefix(ref, layoutPrefix); ok && path != "" && !filepath.IsAbs(path) {
		return layoutPrefix + dir + string(filepath.Separator) + path
	}
	return ref
}

// parseRepository reads the name of a repository that holds releases.
func parseRepository(text, runtime string) (place, error) {
	if text == localStore {
		text += "/" + runtime
	}
	at, target, err := parseRef(text)
	switch {
	case isPath(text):
		return place{}, problem.New(problem.Local, "the repository %q is a path", text).Hint("for a folder, write %s%s", layoutPrefix, text)
	case err != nil:
		return place{}, problem.New(problem.Local, "%w", err).Hint(repositoryForms)
	case target != "":
		return place{}, problem.New(problem.Local, "the repository %q has a tag or a digest", text).
			Hint("write %s; a release is tagged with its version", at)
	case !namesPlace(text):
		// Docker would take it for Docker Hub, and a typo must not publish to the world.
		return place{}, problem.New(problem.Local, "the repository %q names no registry", text).
			Hint(repositoryForms + "; for Docker Hub, start with docker.io/")
	}
	return at, nil
}

// parseRef splits a REF into its repository and its tag or digest, which may be absent.
func parseRef(text string) (at place, target string, err error) {
	if !strings.HasPrefix(text, layoutPrefix) {
		if err := refuseURL(text); err != nil {
			return place{}, "", err
		}
	}
	bad := func(why string) (place, string, error) {
		return place{}, "", problem.New(problem.Local, "%q does not name an image or a repository: %s", text, why).Hint(refForms)
	}
	rest, isLayout := strings.CutPrefix(text, layoutPrefix)
	rest, target, ok := cutTarget(rest)
	if !ok {
		return bad("its tag or digest is malformed")
	}
	local, isLocal := strings.CutPrefix(rest, localStore+"/")
	switch {
	case rest == "":
		return bad("it has no path")
	case isLayout:
		at.path, err = filepath.Abs(rest)
		return at, target, err
	case isLocal && componentPattern.MatchString(local):
		return place{local: local}, target, nil
	case isLocal || rest == localStore:
		return bad("local/ must be followed by a runtime's name")
	}
	if at.remote, err = name.NewRepository(rest); err != nil || !validPath(at.remote.RepositoryStr()) {
		return bad(`a path holds lower-case letters and digits, with ".", "_", "-" or "/" between them`)
	}
	return at, target, nil
}

// refuseURL catches a pasted URL, without repeating any password in it.
func refuseURL(text string) error {
	if at := strings.LastIndex(text, "@"); at >= 0 && !strings.HasPrefix(text[at:], "@sha") && strings.Contains(text[:at], ":") {
		return problem.New(problem.Local, "a registry's name cannot hold a user or a password").
			Hint("leave them out, and run `oc runtime login REGISTRY`")
	}
	if strings.Contains(text, "://") {
		return problem.New(problem.Local, "%q is a URL, but an image's name has no scheme", text).Hint(refForms)
	}
	return nil
}

// cutTarget takes the tag or digest off a REF. Given both, the digest counts.
func cutTarget(text string) (rest, target string, ok bool) {
	last := strings.LastIndex(text, "/") + 1
	base, digest, hasDigest := strings.Cut(text[last:], "@sha")
	base, tag, hasTag := strings.Cut(base, ":")
	rest, tag = text[:last]+base, VersionTag(tag)
	if hasDigest {
		hash, err := v1.NewHash("sha" + digest)
		return rest, hash.String(), err == nil && hash.Algorithm == "sha256"
	}
	return rest, tag, !hasTag || tagPattern.MatchString(tag)
}

func validPath(path string) bool {
	for component := range strings.SplitSeq(path, "/") {
		if !componentPattern.MatchString(component) {
			return false
		}
	}
	return true
}
