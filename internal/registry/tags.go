package registry

import (
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// A repository has four kinds of tag, which cannot collide: a version starts
// with a digit, a channel starts with a letter and has no dot, a history has
// a dot, and a list of referrers starts with what no channel may.
const (
	historyPrefix   = "oc-history."
	referrersPrefix = "sha256-"
	// spareSuffix follows a list's usual tag where that cannot be used, and signatureSuffix makes cosign's.
	spareSuffix     = ".oc"
	signatureSuffix = ".sig"

	maxChannelLength = 63
)

// DefaultChannel is the channel that commands move unless told otherwise.
const DefaultChannel = "stable"

var channelPattern = regexp.MustCompile(`^[a-z][a-z0-9]*([-_][a-z0-9]+)*$`)

// CheckChannel reports whether name can be a channel's.
func CheckChannel(name string) error {
	if !channelPattern.MatchString(name) || len(name) > maxChannelLength || strings.HasPrefix(name, referrersPrefix) {
		return problem.New(problem.Local, "%q cannot name a channel", name).
			Hint(`use a word such as stable or canary-eu: up to %d lower-case letters, digits, "-" and "_", starting with a letter but not with %q`,
				maxChannelLength, referrersPrefix)
	}
	return nil
}

// VersionTag swaps the one character that only a version may hold for one that only a tag may.
func VersionTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

func tagVersion(tag string) (version string, ok bool) {
	version = strings.ReplaceAll(tag, "_", "+")
	return version, project.CheckVersion(version) == nil
}

// referrersTag is where the OCI specification keeps referrers on a registry with no API for them.
func referrersTag(subject v1.Hash) string { return subject.Algorithm + "-" + subject.Hex }

func isInternalTag(tag string) bool {
	return strings.HasPrefix(tag, historyPrefix) || strings.HasPrefix(tag, referrersPrefix)
}
