package testkit_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestBaseImageRunsNode(t *testing.T) {
	const tag = "localhost/node:test"
	env := testkit.Podman(t, map[string]v1.Image{tag: testkit.BaseImage(t, "node", "sh")})
	run := exec.CommandContext(t.Context(), "podman", "run", "--rm", "--pull=never", "--network=none", tag, "/bin/sh", "-c", "node -p 6*7")
	run.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	if output, err := run.CombinedOutput(); err != nil || !strings.HasSuffix(string(output), "42\n") {
		t.Fatalf("node in the image: %v\n%s", err, output)
	}
}
