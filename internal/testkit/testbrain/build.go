package testbrain

import (
	"context"
	"fmt"
	"os/exec"
)

// Build compiles the brain to a static program, which takes its quirks from $QUIRKS.
// A test binary could serve too, but under the race detector it is slow to start.
func Build(ctx context.Context, program string) error {
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", program, "github.com/oc-runtime/oc/internal/testkit/testbrain/serve")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the test brain: %w\n%s", err, output)
	}
	return nil
}
