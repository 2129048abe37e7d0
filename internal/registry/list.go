package registry

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/oc-runtime/oc/internal/problem"
)

// Listing is what a repository holds.
type Listing struct {
	Repository string `json:"repository"`
	// Versions start with the highest.
	Versions []VersionInfo `json:"versions"`
	Channels []Channel     `json:"channels"`
	// OtherTags are those that oc did not write.
	OtherTags []string `json:"other_tags"`
}

// Unverified says why signatures that are present could not be checked, if any could not.
func (l *Listing) Unverified() (err error) {
	for _, version := range l.Versions {
		err = cmp.Or(err, version.unverified)
	}
	return err
}

// VersionInfo is a version in a Listing.
type VersionInfo struct {
	Version  string    `json:"version"`
	Digest   v1.Hash   `json:"digest"`
	Channels []string  `json:"channels"`
	Report   Verdict   `json:"report"`
	PushedAt time.Time `json:"pushed_at,omitzero"`
	// Subject is what the report checked: "image" or "source".
	Subject   string    `json:"subject,omitempty"`
	Strict    bool      `json:"strict,omitempty"`
	Deep      bool      `json:"deep,omitempty"`
	Signature Signature `json:"signature"`

	// unverified says why the signature could not be checked.
	unverified error
}

// Verdict sums up a version's report.
type Verdict string

// Unreadable is for a report that is malformed, or in a newer format.
const (
	Passed     Verdict = "pass"
	Failed     Verdict = "fail"
	NoReport   Verdict = "none"
	Unreadable Verdict = "unreadable"
)

// Channel is a channel in a Listing.
type Channel struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
	// History starts with the latest move.
	History []Step `json:"history"`
}

// List returns the repository's versions and channels. It needs only the right to read.
func (r *Repository) List(ctx context.Context) (*Listing, error) {
	gate := r.Gate
	r = r.client.open(r.place, transport.PullScope)
	r.Gate = gate
	tags, err := r.store.tags(ctx)
	// A runtime that has not been pushed yet is in the local store by right, with no versions.
	if errors.Is(err, errNotFound) && r.place.local == "" {
		return nil, problem.New(problem.Refused, "there is no repository %s", r).Hint("check its name, or publish to it with `oc runtime push`")
	} else if err != nil && !errors.Is(err, errNotFound) {
		return nil, err
	}
	listing := &Listing{Repository: r.String(), OtherTags: []string{}}
	if listing.Channels, err = r.channels(ctx, tags); err != nil {
		return nil, err
	}
	if listing.Versions, err = r.versions(ctx, tags); err != nil {
		return nil, err
	}
	slices.Sort(tags)
	for _, tag := range tags {
		_, isChannel := slices.BinarySearch(tags, historyPrefix+tag)
		if _, isVersion := tagVersion(tag); !isVersion && !isChannel && !isInternalTag(tag) {
			listing.OtherTags = append(listing.OtherTags, tag)
		}
	}
	return listing, each(ctx, listing.Versions, func(ctx context.Context, i int, version VersionInfo) error {
		listing.Versions[i].Channels = channelsAt(listing.Channels, version.Digest)
		return r.describe(ctx, &listing.Versions[i], tags)
	})
}

// Newest returns the REF of the highest version. It needs only the right to read.
func (r *Repository) Newest(ctx context.Context) (string, error) {
	tags, err := r.client.open(r.place, transport.PullScope).store.tags(ctx)
	if err != nil && !errors.Is(err, errNotFound) {
		return "", err
	}
	versions := versionsAmong(tags)
	if len(versions) == 0 {
		return "", problem.New(problem.Refused, "%s has no versions", r).Hint("publish one with `oc runtime push`")
	}
	return r.place.at(VersionTag(versions[0].Version)), nil
}

func versionsAmong(tags []string) []VersionInfo {
	versions, parsed := []VersionInfo{}, map[string]*semver.Version{}
	for _, tag := range tags {
		if version, ok := tagVersion(tag); ok {
			versions, parsed[version] = append(versions, VersionInfo{Version: version}), semver.MustParse(version)
		}
	}
	slices.SortFunc(versions, func(a, b VersionInfo) int {
		return cmp.Or(parsed[b.Version].Compare(parsed[a.Version]), cmp.Compare(b.Version, a.Version))
	})
	return slices.CompactFunc(versions, func(a, b VersionInfo) bool { return a.Version == b.Version })
}

// versions returns the versions among tags, with their digests.
func (r *Repository) versions(ctx context.Context, tags []string) ([]VersionInfo, error) {
	versions := versionsAmong(tags)
	err := each(ctx, versions, func(ctx context.Context, i int, version VersionInfo) (err error) {
		versions[i].Digest, _, err = r.Version(ctx, version.Version)
		return err
	})
	// A registry can list a tag whose manifest was deleted.
	return slices.DeleteFunc(versions, func(version VersionInfo) bool { return version.Digest == v1.Hash{} }), err
}

// describe takes the repository's tags, sorted.
func (r *Repository) describe(ctx context.Context, version *VersionInfo, tags []string) error {
	list, err := r.referrers(ctx, version.Digest)
	known := evidence{signature: Unsigned}
	if err == nil {
		_, signatureTag := slices.BinarySearch(tags, referrersTag(version.Digest)+signatureSuffix)
		known, err = r.examine(ctx, list, signatureTag)
	}
	report := known.reports.counted()
	if version.Signature, version.unverified = known.signature, known.unverified; report != nil {
		version.Subject, version.Deep = report.Subject, report.Deep()
		version.Strict = known.reports.passed(Gate{Strict: true}) && known.reports.failure(true) == nil
	}
	for _, entry := range list.of(SourceKind) {
		version.PushedAt, _ = time.Parse(time.RFC3339, entry.Annotations[createdAnnotation]) // the zero time is shown as unknown
	}
	switch {
	case err != nil && (problem.KindOf(err) != problem.Local || ctx.Err() != nil):
		return err
	case err != nil:
		version.Report = Unreadable
	case report == nil:
		version.Report = NoReport
	case report.OK:
		version.Report = Passed
	default:
		version.Report = Failed
	}
	return nil
}

// channels returns the tags that have a history, by name.
func (r *Repository) channels(ctx context.Context, tags []string) ([]Channel, error) {
	channels := []Channel{}
	for _, tag := range slices.Compact(slices.Sorted(slices.Values(tags))) {
		if name, ok := strings.CutPrefix(tag, historyPrefix); ok && CheckChannel(name) == nil {
			channels = append(channels, Channel{Name: name})
		}
	}
	err := each(ctx, channels, func(ctx context.Context, i int, channel Channel) error {
		h, err := r.history(ctx, channel.Name)
		if err != nil {
			return err
		}
		channels[i] = Channel{Name: channel.Name, Version: h.current().Version, Digest: h.current().Digest, History: h.Steps}
		slices.Reverse(h.Steps)
		return nil
	})
	return slices.DeleteFunc(channels, func(channel Channel) bool { return channel.Digest == "" }), err
}

func channelsAt(channels []Channel, digest v1.Hash) []string {
	names := []string{}
	for _, channel := range channels {
		if channel.Digest == digest.String() {
			names = append(names, channel.Name)
		}
	}
	return names
}
