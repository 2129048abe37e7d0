package testkit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// BuildClients compiles testdata/clients, the programs on the providers' and
// others' client libraries, and returns the folder of their JavaScript.
func BuildClients(t testing.TB) string {
	t.Helper()
	NeedSDKs(t)
	packages := filepath.Join(os.Getenv("OC_TEST_PACKAGES"), "clients", "node_modules")
	if _, err := os.Stat(packages); err != nil {
		Missing(t, "the client libraries are not installed; run .ci/install: %v", err)
	}
	root, dir := Root(t), t.TempDir()
	source := filepath.Join(root, "testdata", "clients")
	err := errors.Join(
		os.CopyFS(filepath.Join(dir, "src"), os.DirFS(filepath.Join(source, "src"))),
		copyInto(filepath.Join(dir, "src"), filepath.Join(root, "examples", "pi", "src", "server.ts")),
		copyInto(dir, filepath.Join(source, "package.json")),
		copyInto(dir, filepath.Join(source, "tsconfig.json")),
		os.Symlink(packages, filepath.Join(dir, "node_modules")),
	)
	if err != nil {
		t.Fatal(err)
	}
	// The linter checks the types.
	tsc := exec.CommandContext(t.Context(), filepath.Join(packages, ".bin", "tsc"), "--noCheck", "--project", dir)
	if output, err := tsc.CombinedOutput(); err != nil {
		t.Fatalf("tsc: %v\n%s", err, output)
	}
	return filepath.Join(dir, "dist")
}

func copyInto(dir, file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, filepath.Base(file)), content, 0o644)
}
