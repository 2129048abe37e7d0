// Package cosign signs and verifies by running the user's own cosign, 2.5 or later.
package cosign

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// The predicate types of what oc attests.
const (
	Report = "https://opencomputer.dev/runtime/report/v1"
	SBOM   = "https://cyclonedx.org/bom"
)

// KeyVariable and PasswordVariable are cosign's own.
const (
	KeyVariable      = "COSIGN_KEY"
	PasswordVariable = "COSIGN_PASSWORD"
)

// call is one run of cosign, which takes each of its flags from a COSIGN_ variable too.
type call struct {
	args, environ []string
	input         []byte
	// output and log may be nil.
	output, log io.Writer
}

// failure has cosign's own words, without its advice and its second telling.
type failure struct {
	exit  error
	words string
}

func (f *failure) Error() string { return f.words }
func (f *failure) Unwrap() error { return f.exit }

func find(environ []string, neededBy string) error {
	if _, err := proc.LookPath("cosign", "", environ); err != nil {
		return problem.New(problem.Local, "%s needs cosign, which is not on PATH", neededBy).
			Hint("install it: see https://docs.sigstore.dev/cosign/system_config/installation")
	}
	return nil
}

func (c call) run(ctx context.Context) error {
	var tail proc.Tail
	spec := proc.Spec{Argv: slices.Concat([]string{"cosign"}, c.args), Env: c.environ, Stdin: bytes.NewReader(c.input), Stdout: c.output, Stderr: &tail}
	if c.log != nil {
		spec.Stderr = io.MultiWriter(&tail, c.log)
	}
	err := proc.Run(ctx, spec)
	if err == nil || ctx.Err() != nil {
		return err
	}
	for _, line := range tail.Lines(200) {
		if _, words, found := strings.Cut(line, "Error: "); found {
			return &failure{exit: err, words: words}
		}
	}
	return &failure{exit: err, words: "it " + err.Error() + tail.Quote(5)}
}
