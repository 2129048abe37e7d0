package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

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
	// deepAnnotation is for an early oc, which reads one report and prefers this.
	deepAnnotation = "dev.opencomputer.runtime.deep"
)

// Attachment is a document that refers to a release's digest.
type Attachment struct {
	Kind    AttachmentKind
	Content []byte
}

func (a Attachment) report() *Conformance {
	report := &Conformance{raw: a.Content}
	_ = json.Unmarshal(a.Content, report) // whoever reads it back is told
	return report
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

// Inventory is the part of an SBOM that names its components.
type Inventory struct {
	Components []struct {
		Type    string `json:"type"`
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"components"`
}

func kindOf(entry v1.Descriptor) AttachmentKind {
	return AttachmentKind(cmp.Or(entry.Annotations[kindAnnotation], entry.ArtifactType))
}

// of returns the entries of a kind, the oldest first.
func (list referrers) of(kind AttachmentKind) []v1.Descriptor {
	entries := slices.DeleteFunc(slices.Clone(list.entries), func(entry v1.Descriptor) bool { return kindOf(entry) != kind })
	slices.SortStableFunc(entries, func(a, b v1.Descriptor) int {
		return cmp.Compare(a.Annotations[createdAnnotation], b.Annotations[createdAnnotation])
	})
	return entries
}

// lacking returns the attachments of kinds that a digest does not have yet, and a report that tells something new.
func (r *Repository) lacking(ctx context.Context, list referrers, attachments []Attachment) (lacking []Attachment, err error) {
	for _, attachment := range attachments {
		has := len(list.of(attachment.Kind)) > 0
		if has && attachment.Kind == Report {
			all, err := r.attachedReports(ctx, list)
			if problem.KindOf(err) != problem.Local {
				return nil, err
			}
			has = all.cover(attachment.report())
		}
		if !has {
			lacking = append(lacking, attachment)
		}
	}
	return lacking, nil
}

// attach stores the attachments that are lacking, which leaves out those that an interrupted push got as far as.
func (r *Repository) attach(ctx context.Context, subject manifest, attachments []Attachment) (referrers, error) {
	list, err := r.referrers(ctx, subject.digest)
	if err != nil {
		return list, err
	}
	if attachments, err = r.lacking(ctx, list, attachments); len(attachments) == 0 {
		return list, err
	}
	added, now := make([]v1.Descriptor, len(attachments)), time.Now().UTC().Format(time.RFC3339)
	err = each(ctx, attachments, func(ctx context.Context, i int, attachment Attachment) (err error) {
		annotations := map[string]string{createdAnnotation: now}
		if attachment.Kind == Report && attachment.report().Deep() {
			annotations[deepAnnotation] = "true"
		}
		added[i], err = r.putDocument(ctx, "", document{artifactType: string(attachment.Kind), content: attachment.Content, annotations: annotations, subject: new(subject.descriptor())})
		return err
	})
	if err != nil {
		return list, err
	}
	err = r.addReferrers(ctx, &list, added)
	return list, err
}

// attached returns the newest few documents of a kind, the oldest first.
func (r *Repository) attached(ctx context.Context, list referrers, kind AttachmentKind, most int) (documents [][]byte, err error) {
	entries := list.of(kind)
	for _, entry := range entries[max(0, len(entries)-most):] {
		content, err := r.readListed(ctx, entry)
		if err != nil {
			return nil, err
		} else if content != nil {
			documents = append(documents, content)
		}
	}
	if len(documents) == 0 {
		return nil, r.refuseNewer(list, kind)
	}
	return documents, nil
}

// decodeAttachment returns the newest of a kind, or nil.
func decodeAttachment[T any](ctx context.Context, r *Repository, list referrers, kind AttachmentKind) (*T, error) {
	documents, err := r.attached(ctx, list, kind, 1)
	if len(documents) == 0 {
		return nil, err
	}
	return decode[T](r, kind, documents[0])
}

func decode[T any](r *Repository, kind AttachmentKind, content []byte) (*T, error) {
	var document T
	if err := json.Unmarshal(content, &document); err != nil {
		return nil, problem.New(problem.Local, "an attachment in %s, of type %s, is malformed: %w", r, kind, err).Hint("remove it from the registry, and push again")
	}
	return &document, nil
}

// refuseNewer keeps an attachment in a later format from passing for a missing one.
func (r *Repository) refuseNewer(list referrers, kind AttachmentKind) error {
	family, versioned := strings.CutSuffix(string(kind), "1+json")
	newer := slices.IndexFunc(list.entries, func(entry v1.Descriptor) bool {
		return kindOf(entry) != kind && strings.HasPrefix(string(kindOf(entry)), family)
	})
	if !versioned || newer < 0 {
		return nil
	}
	return problem.New(problem.Local, "%s has an attachment in a newer format, %s", r, kindOf(list.entries[newer])).Hint("upgrade oc")
}
