// Package testkit and those under it hold all that only tests import. This one
// gives a test a clean environment, and decides whether a missing tool skips it
// or fails it.
package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips the test for want of something, or fails it where
// OC_TEST_ALL says that everything has been installed.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("OC_TEST_ALL") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Full reports whether to run each test on every case that it has, as `.ci/run --full` does.
func Full() bool { return os.Getenv("OC_TEST_FULL") != "" }

// Need returns the path of a program that the test cannot do without.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, "%s is not installed", program)
	}
	return path
}

// NeedBubblewrap requires a bubblewrap that is allowed to make namespaces.
func NeedBubblewrap(t testing.TB) {
	t.Helper()
	probe := exec.CommandContext(t.Context(), Need(t, "bwrap"), "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")
	if output, err := probe.CombinedOutput(); err != nil {
		Missing(t, "bubblewrap cannot run here: %s", output)
	}
}

// NeedSDKs guards a test that runs a real agent SDK. Those call out by
// default, so they run only where there is no network but loopback.
func NeedSDKs(t testing.TB) {
	t.Helper()
	if os.Getenv("OC_TEST_SDK") == "" {
		Missing(t, "tests of the real SDKs run under .ci/isolated")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("OC_TEST_SDK is set, but the interface %s is up; use .ci/isolated", link.Name)
		}
	}
	Need(t, "node")
	Need(t, "npm")
}

// Environ returns an environment with a scratch home, that holds nothing of
// the caller's but PATH and what lets Go, npm and uv work from their caches.
func Environ(t testing.TB, home string) []string {
	t.Helper()
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	env := []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"OC_HOME=" + filepath.Join(home, ".oc"),
		"GOCACHE=" + buildCache,
		"GOMODCACHE=" + moduleCache,
		"GOPROXY=off",
		// By default, a program built with -race lingers for a second.
		"GORACE=atexit_sleep_ms=0",
	}
	for _, name := range []string{
		"npm_config_cache", "npm_config_offline", "UV_CACHE_DIR", "UV_OFFLINE", "UV_PYTHON", "UV_PYTHON_DOWNLOADS",
		"CONTAINERS_CONF", "GOCOVERDIR", "GOFLAGS",
	} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Root returns the folder that holds the repository's go.mod.
func Root(t testing.TB) string {
	t.Helper()
	goMod, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod)))
}

// WriteFiles creates files under dir, and the folders that they need.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
