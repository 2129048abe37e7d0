package cosign

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// Signer signs with the key in its environment, or else keyless.
type Signer struct {
	environ []string
	// log is for a keyless run, which may ask the user to log in.
	log io.Writer
	// public is the key's public half, as PEM.
	public []byte
}

// Statement is a JSON document to attest, and its predicate type.
type Statement struct {
	Type      string
	Predicate []byte
}

// NewSigner makes sure that cosign can use the key, so that a wrong password costs no build.
func NewSigner(ctx context.Context, environ []string, log io.Writer) (*Signer, error) {
	if err := find(environ, "--sign"); err != nil {
		return nil, err
	}
	key := proc.Getenv(environ, KeyVariable)
	if key == "" {
		return &Signer{environ: environ, log: log}, nil
	}
	// The public log would be told of a private image. These come first, so that the user's own settings win.
	environ = slices.Concat([]string{PasswordVariable + "=", "COSIGN_TLOG_UPLOAD=false", "COSIGN_USE_SIGNING_CONFIG=false"}, environ)
	var public bytes.Buffer
	if err := (call{args: []string{"public-key"}, environ: environ, output: &public}).run(ctx); err != nil {
		return nil, problem.New(problem.Local, "cosign cannot use the key: %w", err).
			Hint("name the private key that `cosign generate-key-pair` made, and put its password in %s", PasswordVariable)
	}
	return &Signer{environ: environ, public: public.Bytes()}, nil
}

// IsLocked reports whether NewSigner failed for want of the right password.
func IsLocked(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && strings.Contains(failed.words, "decrypt")
}

// Sign signs repository@digest, and attests each statement of it. With classic, cosign 3
// stores them under tags as cosign 2 does, for a registry that takes no new kind of artifact.
func (s *Signer) Sign(ctx context.Context, reference string, statements []Statement, classic bool) error {
	calls := []call{{args: []string{"sign", "--yes", reference}}}
	for _, statement := range statements {
		calls = append(calls, call{args: []string{"attest", "--yes", "--type", statement.Type, "--predicate", "-", reference}, input: statement.Predicate})
	}
	// One at a time, since each rewrites the same tag.
	for _, c := range calls {
		if c.environ, c.output, c.log = s.environ, s.log, s.log; classic {
			c.environ = slices.Concat([]string{"COSIGN_NEW_BUNDLE_FORMAT=false"}, s.environ)
		}
		if err := c.run(ctx); err != nil {
			hint := "cosign needs a login to the registry in Docker's config.json, and any private CA in SSL_CERT_FILE"
			if s.log != nil {
				hint = "without --key, cosign needs Sigstore's services and an OIDC identity; " + hint
			}
			return problem.New(problem.Local, "cosign cannot %s: %w", c.args[0], err).Hint("%s", hint)
		}
	}
	return nil
}
