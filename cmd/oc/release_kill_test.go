package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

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

// TestKillsLeaveNothingOnDisk kills each command that writes an image at random
// points of its run, and runs it again. The cache is always over its limit.
func TestKillsLeaveNothingOnDisk(t *testing.T) {
	t.Parallel()
	oc, environ := testkit.Need(t, "oc"), testkit.Environ(t, t.TempDir())
	random, kills := rand.NewChaCha8([32]byte{}), 4
	if testkit.Full() {
		kills = 100
	}
	leftover := regexp.MustCompile(`/\.oc-partial-|/\.image\.tar|/cache/v1/tmp/`)
	for _, line := range []string{
		"build --output docker-archive:image.tar --version V", "build --output oci:out --version V",
		"push --skip-validate --version V --channel stable --force", "promote V --force",
	} {
		app := t.TempDir()
		command := func(line, version string) *exec.Cmd {
			cmd := exec.CommandContext(t.Context(), oc, strings.Fields("runtime "+strings.Replace(line, "V", version, 1))...)
			cmd.Dir, cmd.Env = app, slices.Concat(environ, []string{"OC_HOME=" + filepath.Join(app, "home"), "OC_CACHE_SIZE=0"})
			return cmd
		}
		run := func(line, version string) string {
			var stderr strings.Builder
			cmd := command(line, version)
			cmd.Stderr = &stderr
			stdout, err := cmd.Output()
			if err != nil {
				t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
			}
			return strings.TrimSpace(string(stdout))
		}
		testkit.WriteFiles(t, app, map[string]string{"runtime.yaml": stubConfig})
		if err := os.WriteFile(filepath.Join(app, "brain"), []byte(testbinary.Linux("amd64", "")), 0o755); err != nil {
			t.Fatal(err)
		}
		// The first round, which is not killed, says how long a run takes.
		var took time.Duration
		for round := range kills + 1 {
			version, data := fmt.Sprint("1.0.", round), make([]byte, 1<<20)
			_, _ = random.Read(data)
			testkit.WriteFiles(t, app, map[string]string{"data": string(data)})
			if strings.HasPrefix(line, "promote") {
				run("push --skip-validate --version V", version)
			}
			victim, began := command(line, version), time.Now()
			if err := victim.Start(); err != nil {
				t.Fatal(err)
			}
			if round > 0 {
				time.AfterFunc(time.Duration(rand.New(random).Float64()*float64(took)), func() { _ = victim.Process.Kill() })
			}
			if victim.Wait() == nil {
				took = time.Since(began)
			}
			// A build that writes nothing sees the leftovers, and the one after it does not.
			if digest, result := run("build --version V", version), run(line, version); !strings.HasSuffix(result, digest) {
				t.Fatalf("after a kill of %s, a build gave %s, and then %s", victim, digest, result)
			}
			err := filepath.WalkDir(app, func(path string, _ fs.DirEntry, err error) error {
				if leftover.MatchString(path) {
					t.Errorf("a kill of %s left %s", victim, path)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}
