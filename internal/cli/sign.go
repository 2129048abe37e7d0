package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/registry/cosign"
)

// signFlags are those of push and validate.
type signFlags struct {
	sign bool
	key  string
}

func (f *signFlags) registerSign(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolVar(&f.sign, "sign", false, usage)
	cmd.Flags().StringVar(&f.key, "key", "", "with --sign, the private key's `FILE` or URI (default: COSIGN_KEY, or else keyless)")
}

func (f signFlags) checkSign(cmd *cobra.Command) error {
	switch given := cmd.Flags().Changed("key"); {
	case given && !f.sign:
		return problem.New(problem.Local, "--key is for signing").Hint("add --sign")
	case given && f.key == "":
		// An unset variable must not lead to a keyless signature, which is public.
		return problem.New(problem.Local, "--key is empty").Hint("give the private key's file, or leave the flag out")
	}
	return nil
}

// signer returns nil without --sign. With it, cosign's variables reach nothing else that oc runs, such as the project's build.
func (a *app) signer(ctx context.Context, f signFlags, gate registry.Gate) (*cosign.Signer, error) {
	if !f.sign {
		return nil, nil
	}
	environ := slices.Clone(a.environ)
	a.environ = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool { return strings.HasPrefix(variable, "COSIGN_") })
	if f.key != "" {
		environ = append(environ, cosign.KeyVariable+"="+f.key)
	}
	if gate.Signer.WantsKey() && proc.Getenv(environ, cosign.KeyVariable) == "" {
		return nil, problem.New(problem.Local, "release.verify names a key, and a signature without one is keyless and public").
			Hint("give the private key with --key, or in %s", cosign.KeyVariable)
	}
	signer, err := cosign.NewSigner(ctx, environ, progressWriter{a.ui})
	if !cosign.IsLocked(err) || proc.Getenv(environ, cosign.PasswordVariable) != "" || !a.ui.Interactive() || a.ui.JSON {
		return signer, err
	}
	a.ui.Progressf("the signing key is locked")
	_, password, err := askCredentials(ctx, a.ui, "cosign")
	if err != nil {
		return nil, err
	}
	return cosign.NewSigner(ctx, append(environ, cosign.PasswordVariable+"="+password), nil)
}

// progressWriter shows what another program says.
type progressWriter struct{ ui *ui.UI }

func (w progressWriter) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		w.ui.Log(strings.TrimSpace(line))
	}
	return len(p), nil
}
