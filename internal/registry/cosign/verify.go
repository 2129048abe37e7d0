package cosign

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/textfile"
)

const maxKeyBytes = 64 << 10

// absent is how cosign says that it found nothing by the signer. Its exit code for that is often 1, as for a fault.
var absent = regexp.MustCompile(`^(no signatures found|no matching (signatures|attestations)|none of the attestations matched)`)

// Verifier knows one signer.
type Verifier struct {
	name, key      string
	flags, environ []string
}

// NewVerifier returns nil for a project that names no signer.
func NewVerifier(p *project.Project, environ []string) *Verifier {
	signer := p.Release.Verify
	// That is the key to sign with, which cosign would take for the one to verify with.
	environ = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool { return strings.HasPrefix(variable, KeyVariable+"=") })
	v := &Verifier{name: cmp.Or(signer.Key, signer.Identity), key: signer.KeyFrom(p.Dir), environ: environ}
	switch {
	case signer.Key != "":
		// A key is trusted by itself. A certificate lasts minutes, so only the log shows that it was valid.
		v.flags = []string{"--key=" + v.key, "--insecure-ignore-tlog"}
	case signer.Identity != "":
		v.flags = []string{"--certificate-identity=" + signer.Identity, "--certificate-oidc-issuer=" + signer.Issuer}
	default:
		return nil
	}
	return v
}

// String names the signer as runtime.yaml does.
func (v *Verifier) String() string { return v.name }

// WantsKey reports whether the signer is a key. v may be nil.
func (v *Verifier) WantsKey() bool { return v != nil && v.key != "" }

// SigningFlags are oc's flags for signing as the signer, for a hint.
func (v *Verifier) SigningFlags() []string {
	if v.WantsKey() {
		return []string{"--sign", "--key", "PRIVATE-KEY"}
	}
	return []string{"--sign"}
}

// Rejects reports whether it is plain beforehand that another's signatures will not do. v may be nil.
func (v *Verifier) Rejects(other *Signer) bool {
	if !v.WantsKey() {
		return v != nil && other.public != nil
	}
	text, _ := textfile.Read(v.key, maxKeyBytes) // a key that is no file is for cosign to judge
	wanted, _ := pem.Decode([]byte(text))
	given, _ := pem.Decode(other.public)
	return wanted != nil && given != nil && !bytes.Equal(wanted.Bytes, given.Bytes)
}

// Signed reports whether the signer has signed repository@digest.
func (v *Verifier) Signed(ctx context.Context, reference string) (bool, error) {
	return v.ask(ctx, nil, "verify", reference)
}

// Attested returns the predicates of a type that the signer has attested of repository@digest.
func (v *Verifier) Attested(ctx context.Context, reference, predicateType string) (predicates [][]byte, err error) {
	var output bytes.Buffer
	if found, err := v.ask(ctx, &output, "verify-attestation", "--type", predicateType, reference); !found {
		return nil, err
	}
	_, hex, _ := strings.Cut(reference, "@sha256:")
	for envelopes := json.NewDecoder(&output); envelopes.More(); {
		var envelope struct{ Payload []byte }
		var s statement
		if err := cmp.Or(envelopes.Decode(&envelope), json.Unmarshal(envelope.Payload, &s)); err != nil {
			return nil, problem.New(problem.Local, "cannot read what cosign verified: %w", err).Hint("use cosign 2.5 or later, with no COSIGN_OUTPUT")
		}
		if s.PredicateType == predicateType && slices.ContainsFunc(s.Subject, func(about subject) bool { return about.Digest["sha256"] == hex }) {
			predicates = append(predicates, s.Predicate)
		}
	}
	return predicates, nil
}

// statement is in-toto's.
type statement struct {
	PredicateType string
	Subject       []subject
	Predicate     json.RawMessage
}

type subject struct{ Digest map[string]string }

func (v *Verifier) ask(ctx context.Context, output io.Writer, args ...string) (found bool, err error) {
	if err := find(v.environ, "release.verify"); err != nil {
		return false, err
	}
	err = call{args: slices.Concat(args, v.flags), environ: v.environ, output: output}.run(ctx)
	switch failed, _ := errors.AsType[*failure](err); {
	case failed == nil:
		return err == nil, err
	case absent.MatchString(failed.words):
		return false, nil
	}
	return false, problem.New(problem.Local, "cosign cannot verify: %w", err).
		Hint("check release.verify in %s; cosign needs a login to the registry in Docker's config.json, and any private CA in SSL_CERT_FILE", project.ConfigName)
}
