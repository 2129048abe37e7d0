package registry

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

var (
	anyVersion = rapid.StringMatching(`(0|[1-9][0-9]{0,3})(\.(0|[1-9][0-9]{0,3})){2}` +
		`(-[a-zA-Z-][a-zA-Z0-9-]{0,5}(\.[1-9][0-9]{0,2})?)?(\+[a-zA-Z0-9-]{1,8}(\.[a-zA-Z0-9-]{1,8})?)?`)
	anyChannel    = rapid.StringMatching(`(sha256-|oc-history|[a-z])[a-z0-9._-]{0,8}`).Filter(func(s string) bool { return CheckChannel(s) == nil })
	anyTarget     = rapid.StringMatching(`\w[\w.-]{0,20}|sha256:[0-9a-f]{64}`)
	anyRepository = rapid.StringMatching(`local/[a-z][a-z0-9]{0,8}` +
		`|oci:(/[\w :@é-]{1,8}){0,3}/[\w é-]{1,8}` +
		`|(localhost|[a-z]{1,8}\.example|127\.0\.0\.1|\[::1\])(:[1-9][0-9]{1,3})?(/[a-z0-9]{1,5}([._-][a-z0-9]{1,5})?){1,3}`)
)

func TestRefRoundTrip(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		repository, target := anyRepository.Draw(t, "repository"), anyTarget.Draw(t, "target")
		at, err := parseRepository(repository, "")
		if err != nil || at.String() != repository {
			t.Fatalf("%q was read as %q: %v", repository, at, err)
		}
		ref := at.at(target)
		again, gotTarget, err := parseRef(ref)
		if err != nil || again != at || gotTarget != target || !IsRef(ref) {
			t.Fatalf("%q was read as %q and %q: %v", ref, again, gotTarget, err)
		}
	})
}

func TestAnyTextIsARefOrIsExplained(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"oci:", "local", "/", "/", ":", "@", "sha256:", strings.Repeat("a", 64), "..", ".", "a.io", "demo", "B", "1+2", " ", "?", "#", "%2f", "\x1b"})
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "")
		at, target, err := parseRef(text)
		switch {
		case err != nil:
			if problem.HintOf(err) == "" {
				t.Fatalf("%q: %v has no hint", text, err)
			}
		case strings.ContainsAny(at.local, "/\\") || strings.HasPrefix(at.local, "."):
			t.Fatalf("%q leaves the local store", text)
		case at.local == "" && at.path == "":
			if _, err := name.ParseReference(at.at(target)); err != nil || strings.ContainsAny(at.at(target), "?#% \x1b") {
				t.Fatalf("%q was read as %q: %v", text, at.at(target), err)
			}
		}
	})
}

func TestEveryVersionHasATagOfItsOwn(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		version := anyVersion.Draw(t, "version")
		tag := VersionTag(version)
		if _, err := name.NewTag("a.example/demo:" + tag); err != nil || project.CheckVersion(version) != nil {
			t.Fatalf("%q became %q: %v", version, tag, err)
		}
		if back, ok := tagVersion(tag); !ok || back != version || CheckChannel(tag) == nil || isInternalTag(tag) {
			t.Fatalf("%q became %q, and then %q", version, tag, back)
		}
	})
}

func TestChannelsCollideWithNothing(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		channel := anyChannel.Draw(t, "channel")
		if _, isVersion := tagVersion(channel); isVersion || isInternalTag(channel) || !tagPattern.MatchString(historyPrefix+channel) {
			t.Fatalf("%q is taken for another kind of tag", channel)
		}
	})
}

func TestRefsAsPeopleWriteThem(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]string{
		"node:22-slim":                "index.docker.io/library/node:22-slim",
		"docker.io/acme/demo":         "index.docker.io/acme/demo",
		"a.example/demo:v1@" + digest: "a.example/demo@" + digest,
		"local/demo:1.0.0+ci.7":       "local/demo:1.0.0_ci.7",
		"oci:/tmp/layout/:stable":     "oci:/tmp/layout:stable",
	} {
		if at, target, err := parseRef(text); err != nil || at.at(target) != want {
			t.Errorf("%q was read as %q, want %q: %v", text, at.at(target), want, err)
		}
	}
	for _, folder := range []string{".", "app", "examples/fake", "./a:b", "/srv/a.b/c", "../x.y/z"} {
		if IsRef(folder) {
			t.Errorf("%q is taken for a REF", folder)
		}
	}
}
