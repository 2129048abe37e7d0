package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
	"github.com/oc-runtime/oc/internal/testkit/testbinary"
)

// TestPushKilledAtEachRequest kills a real push to a real registry once its
// first request has taken effect, then its second, and so on to its last.
// Only a full run takes every one, since package registry cuts a push at each.
func TestPushKilledAtEachRequest(t *testing.T) {
	t.Parallel()
	server := registrytest.Start(t, registrytest.Options{})
	oc, app, environ := testkit.Need(t, "oc"), t.TempDir(), testkit.Environ(t, t.TempDir())
	testkit.WriteFiles(t, app, map[string]string{"runtime.yaml": stubConfig})
	if err := os.WriteFile(filepath.Join(app, "brain"), []byte(testbinary.Linux("amd64", "")), 0o755); err != nil {
		t.Fatal(err)
	}
	push := func(repository, home string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), oc, "runtime", "push", app, "--repository", repository, "--skip-validate", "--channel", "stable", "--force")
		cmd.Env = slices.Concat(environ, []string{"OC_HOME=" + home})
		return cmd
	}
	stride := 3
	if testkit.Full() {
		stride = 1
	}
	for n, reached := 1, true; reached; n += stride {
		repository, home := fmt.Sprintf("%s/killed-at-%d", server.Direct, n), t.TempDir()
		reached = killAtRequest(t, server, push(fmt.Sprintf("%s/killed-at-%d", server.Host, n), home), n)
		before := registrytest.Audit(t, repository)

		output, err := push(repository, home).CombinedOutput()
		after := registrytest.Audit(t, repository)
		if whole := after["1.0.0"]; err != nil || whole.Referrers != 2 || after["stable"] != whole {
			t.Fatalf("after a kill at request %d, another push left %+v: %v\n%s", n, after, err, output)
		}
		for _, tag := range []string{"1.0.0", "stable"} {
			if got, existed := before[tag]; existed && got != after[tag] {
				t.Fatalf("a kill at request %d left %s as %+v, short of %+v", n, tag, got, after[tag])
			}
		}
		if !reached {
			t.Logf("the last kill was at request %d", n-stride)
			if _, finished := before["stable"]; !finished {
				t.Fatal("the push that was not killed did not finish")
			}
		}
	}
}

// killAtRequest runs cmd, and reports whether it got as far as an nth request.
func killAtRequest(t *testing.T, server *registrytest.Registry, cmd *exec.Cmd, n int) bool {
	started := make(chan struct{})
	outage, reached := registrytest.Outage(n, func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		<-started
		defer cmd.Process.Kill() // Wait tells
		registrytest.LoseAnswer(w, r, registry)
	})
	server.Inject(outage)
	defer server.Inject(nil)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	close(started)
	if err := cmd.Wait(); (err != nil) != reached() {
		t.Fatalf("at request %d, the push ended with: %v", n, err)
	}
	return reached()
}
