package registry

import (
	"context"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/registry/cosign"
)

// bundleType starts the artifact type of what cosign 3 stores.
const bundleType = "application/vnd.dev.sigstore.bundle"

// Signature says how much is known of a version's signatures.
type Signature string

// Present means that nobody has checked them. Untrusted means that none is by the gate's signer.
const (
	Unsigned  Signature = "none"
	Present   Signature = "present"
	Verified  Signature = "verified"
	Untrusted Signature = "untrusted"
)

// CheckSignable reports whether cosign can work on the repository. use names what wants it to.
func (r *Repository) CheckSignable(use string) error {
	if r.IsRemote() {
		return nil
	}
	return problem.New(problem.Local, "%s needs a registry, since cosign keeps no signatures in a layout such as %s", use, r).
		Hint("name one in image.repository, or with --repository")
}

// sign attests only documents that this process holds. What is attached already could be anyone's.
func (r *Repository) sign(ctx context.Context, signer *cosign.Signer, list referrers, attachments []Attachment) error {
	var statements []cosign.Statement
	for _, attachment := range attachments {
		if predicateType, ok := map[AttachmentKind]string{Report: cosign.Report, SBOM: cosign.SBOM}[attachment.Kind]; ok {
			statements = append(statements, cosign.Statement{Type: predicateType, Predicate: attachment.Content})
		}
	}
	// Where oc's own artifacts needed a plainer form, cosign's will.
	classic := strings.HasSuffix(list.tag, spareSuffix) ||
		slices.ContainsFunc(list.entries, func(entry v1.Descriptor) bool { return string(kindOf(entry)) != entry.ArtifactType })
	return signer.Sign(ctx, r.place.at(list.subject.String()), statements, classic)
}

// evidence is what is known of a version.
type evidence struct {
	signature Signature
	// reports are those that the signer attests if the signature is Verified, and else those that are attached.
	reports reports
	// unverified says why a signature is only Present, though the gate has a signer.
	unverified error
}

func (r *Repository) examineOne(ctx context.Context, list referrers) (evidence, error) {
	_, signatureTag, err := r.digestAt(ctx, referrersTag(list.subject)+signatureSuffix)
	if err != nil {
		return evidence{signature: Unsigned}, err
	}
	return r.examine(ctx, list, signatureTag)
}

// examine is for showing a version. signatureTag says that it has cosign 2's tag.
func (r *Repository) examine(ctx context.Context, list referrers, signatureTag bool) (known evidence, err error) {
	known.signature = Unsigned
	signed := signatureTag
	if !signed {
		if signed, err = r.hasBundle(ctx, list); err != nil {
			return known, err
		}
	}
	if signed {
		known.signature = Present
	}
	if signed && r.Gate.Signer != nil {
		switch trusted, attested, err := r.verify(ctx, list.subject); {
		case err != nil:
			known.unverified = err
		case trusted:
			return evidence{signature: Verified, reports: attested}, nil
		default:
			known.signature = Untrusted
		}
	}
	known.reports, err = r.attachedReports(ctx, list)
	return known, err
}

func (r *Repository) hasBundle(ctx context.Context, list referrers) (bool, error) {
	for _, entry := range list.entries {
		described := v1.Manifest{ArtifactType: string(kindOf(entry))}
		// Under a tag, cosign lists its bundles by the type of their config.
		if described.ArtifactType == emptyConfigType {
			m, found, err := r.lookUp(ctx, entry.Digest.String())
			if found {
				err = m.decode(&described)
			}
			if err != nil {
				return false, err
			}
		}
		if strings.HasPrefix(described.ArtifactType, bundleType) {
			return true, nil
		}
	}
	return false, nil
}

// verify says whether the gate's signer has signed a digest, and which reports they attest.
func (r *Repository) verify(ctx context.Context, digest v1.Hash) (trusted bool, attested reports, err error) {
	if err := r.CheckSignable("release.verify"); err != nil {
		return false, nil, err
	}
	signer, reference := r.Gate.Signer, r.place.at(digest.String())
	if trusted, err = signer.Signed(ctx, reference); !trusted {
		return false, nil, err
	}
	documents, err := signer.Attested(ctx, reference, cosign.Report)
	if err == nil {
		attested, err = r.readReports(documents)
	}
	return true, attested, err
}
