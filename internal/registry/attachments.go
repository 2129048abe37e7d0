package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/problem"
)

// AttachmentKind is the OCI artifact type of an attachment, which holds its format's version.
type AttachmentKind string

const (
	// Report is the JSON of `oc runtime validate`, with the subject that was checked.
	Report AttachmentKind = "application/vnd.opencomputer.runtime.report.v1+json"
	// SBOM is a CycloneDX document.
	SBOM AttachmentKind = "application/vnd.cyclonedx+json"
	// SourceKind is the JSON of a Source.
	SourceKind AttachmentKind = "application/vnd.opencomputer.runtime.source.v1+json"
)

const (
	createdAnnotation = "org.opencontainers.image.created"
	// kindAnnotation repeats the artifact type, which some registries get wrong in their lists.
	kindAnnotation = "dev.opencomputer.runtime.attachment"
	deepAnnotation = "dev.opencomputer.runtime.deep"
)

// Attachment is a document that refers to a release's digest.
type Attachment struct {
	Kind    AttachmentKind
	Content []byte
	// Deep marks a report that has the deep checks. It is attached even if there is one without them, and then counts over that.
	Deep bool
}

// Source says where a release came from. It is kept out of the image, whose
// digest depends on content alone.
type Source struct {
	// Commit is empty outside a git repository.
	Commit string `json:"commit,omitempty"`
	// Dirty says that there were changes beyond the commit.
	Dirty    bool      `json:"dirty"`
	PushedAt time.Time `json:"pushed_at"`
}

// Attachment returns s in the form that Publish takes.
func (s Source) Attachment() (Attachment, error) {
	s.PushedAt = s.PushedAt.UTC().Truncate(time.Second)
	content, err := json.Marshal(s)
	return Attachment{Kind: SourceKind, Content: content}, err
}

// referrer is an attachment's manifest, and its entry in a list of referrers.
type referrer struct {
	manifest manifest
	entry    v1.Descriptor
}

func kindOf(entry v1.Descriptor) AttachmentKind {
	return AttachmentKind(cmp.Or(entry.Annotations[kindAnnotation], entry.ArtifactType))
}

func (u *uploadSet) addAttachments(subject manifest, attachments []Attachment, now time.Time) ([]referrer, error) {
	var referrers []referrer
	for _, attachment := range attachments {
		kind := string(attachment.Kind)
		annotations := map[string]string{kindAnnotation: kind, createdAnnotation: now.UTC().Format(time.RFC3339)}
		if attachment.Deep {
			annotations[deepAnnotation] = "true"
		}
		m, err := u.addDocument(document{artifactType: kind, content: attachment.Content, annotations: annotations, subject: new(subject.descriptor())})
		if err != nil {
			return nil, err
		}
		entry := m.descriptor()
		entry.ArtifactType, entry.Annotations = kind, annotations
		referrers = append(referrers, referrer{manifest: m, entry: entry})
	}
	return referrers, nil
}

// referrers lists what refers to a digest, and says whether that list is kept under a tag.
func (r *Repository) referrers(ctx context.Context, subject v1.Hash) (entries []v1.Descriptor, byTag bool, err error) {
	entries, err = r.store.referrers(ctx, subject)
	byTag = errors.Is(err, errNoReferrers)
	// A registry that gained the API later may not have taken in the old tags.
	if !byTag && (err != nil || len(entries) > 0) {
		return entries, false, err
	}
	m, found, err := r.lookUp(ctx, referrersTag(subject))
	if !found {
		return nil, byTag, err
	}
	var index v1.IndexManifest
	err = m.decode(&index)
	return index.Manifests, byTag, err
}

func hasKind(entries []v1.Descriptor, kind AttachmentKind, deep bool) bool {
	return slices.ContainsFunc(entries, func(entry v1.Descriptor) bool { return kindOf(entry) == kind && (!deep || isDeep(entry)) })
}

func isDeep(entry v1.Descriptor) bool { return entry.Annotations[deepAnnotation] != "" }

// lacking returns the attachments of kinds that a digest does not have yet.
func (r *Repository) lacking(ctx context.Context, subject v1.Hash, attachments []Attachment) ([]Attachment, error) {
	if len(attachments) == 0 {
		return nil, nil
	}
	entries, _, err := r.referrers(ctx, subject)
	return slices.DeleteFunc(slices.Clone(attachments), func(a Attachment) bool { return hasKind(entries, a.Kind, a.Deep) }), err
}

// attach stores the referrers, but for those that an interrupted push got as far as.
func (r *Repository) attach(ctx context.Context, subject v1.Hash, referrers []referrer) error {
	if len(referrers) == 0 {
		return nil
	}
	entries, byTag, err := r.referrers(ctx, subject)
	if err != nil {
		return err
	}
	referrers = slices.DeleteFunc(referrers, func(one referrer) bool { return hasKind(entries, kindOf(one.entry), isDeep(one.entry)) })
	err = each(ctx, referrers, func(ctx context.Context, _ int, one referrer) error {
		return r.putManifest(ctx, one.manifest.digest.String(), one.manifest)
	})
	if err != nil || !byTag || len(referrers) == 0 {
		return err
	}
	for _, one := range referrers {
		entries = append(entries, one.entry)
	}
	index, err := encodeManifest(types.OCIImageIndex, v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: entries})
	if err != nil {
		return err
	}
	return r.putManifest(ctx, referrersTag(subject), index)
}

// attachment returns the newest attachment of a kind among entries, or nil.
func (r *Repository) attachment(ctx context.Context, entries []v1.Descriptor, kind AttachmentKind) ([]byte, error) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry v1.Descriptor) bool { return kindOf(entry) != kind })
	if len(entries) == 0 {
		return nil, nil
	}
	newest := slices.MaxFunc(entries, func(a, b v1.Descriptor) int {
		return cmp.Or(cmp.Compare(a.Annotations[deepAnnotation], b.Annotations[deepAnnotation]), cmp.Compare(a.Annotations[createdAnnotation], b.Annotations[createdAnnotation]))
	})
	m, found, err := r.lookUp(ctx, newest.Digest.String())
	if !found {
		return nil, err
	}
	return r.readDocument(ctx, m)
}

func (r *Repository) readDocument(ctx context.Context, m manifest) ([]byte, error) {
	var parsed v1.Manifest
	if err := m.decode(&parsed); err != nil {
		return nil, err
	}
	if len(parsed.Layers) == 0 {
		return nil, problem.New(problem.Local, "%s holds no document", r.place.at(m.digest.String())).Hint("remove it from the registry")
	}
	return r.readBlob(ctx, parsed.Layers[0].Digest)
}
