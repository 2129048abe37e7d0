package testkit

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// Podman gives podman a storage of the test's own, holding the images under
// their tags. It returns the variables that make podman use that storage.
func Podman(t testing.TB, images map[string]v1.Image) []string {
	t.Helper()
	program := Need(t, "podman")
	if os.Getenv("CONTAINERS_CONF") == "" {
		Missing(t, "tests with podman run under .ci/isolated")
	}
	// podman refuses a runroot of more than 50 characters, which rules out t.TempDir.
	dir, err := os.MkdirTemp("/tmp", "podman")
	if err != nil {
		t.Fatal(err)
	}
	WriteFiles(t, dir, map[string]string{"storage.conf": storageConfig(dir)})
	env := []string{"CONTAINERS_CONF=" + os.Getenv("CONTAINERS_CONF"), "CONTAINERS_STORAGE_CONF=" + filepath.Join(dir, "storage.conf")}
	podman := func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(context.WithoutCancel(t.Context()), program, args...)
		cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("podman %v: %v\n%s", args, err, output)
		}
	}
	t.Cleanup(func() {
		defer os.RemoveAll(dir)
		podman("rm", "--all", "--force", "--time=0")
	})
	for tag, image := range images {
		archive := filepath.Join(dir, "image.tar")
		reference, err := name.NewTag(tag)
		if err == nil {
			err = tarball.WriteToFile(archive, reference, image)
		}
		if err != nil {
			t.Fatal(err)
		}
		podman("load", "--input", archive)
	}
	return env
}

// storageConfig prefers overlays, since vfs copies the whole image for each layer.
func storageConfig(dir string) string {
	const ext4, xfs = 0xef53, 0x58465342
	driver := "vfs"
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) == nil && (disk.Type == ext4 || disk.Type == xfs) {
		if known, _ := os.ReadFile("/proc/filesystems"); bytes.Contains(known, []byte("overlay")) {
			driver = "overlay"
		}
	}
	return fmt.Sprintf(`[storage]
driver = %[2]q
graphroot = "%[1]s/graph"
rootless_storage_path = "%[1]s/graph"
runroot = "%[1]s/run"
[storage.options.overlay]
skip_mount_home = "true"
`, dir, driver)
}
