package hands

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
)

// sandboxPipes is where an isolated agent finds its FIFOs.
const sandboxPipes = "/run/oc"

// systemFolders hold the host's programs, which hands borrow.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}

// sharedConfig is what programs need of /etc. The rest may hold secrets: keys,
// proxy passwords, the tokens of package managers.
var sharedConfig = []string{
	"alternatives", "ld.so.cache", "passwd", "group", "nsswitch.conf", "hosts", "localtime", "os-release",
	"protocols", "services", "mime.types", "fonts", "terminfo", "java*",
	"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies",
	"pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf",
}

// bubblewrap isolates hands in Linux namespaces, with the host's own programs.
type bubblewrap struct {
	program    string
	filesystem project.Filesystem
	network    bool
	// overlay gives system folders a writable layer, which is thrown away.
	overlay bool
	private []string
}

func findBubblewrap(ctx context.Context, r Request) (driver, error) {
	if runtime.GOOS != "linux" {
		return nil, problem.New(problem.Local, "bubblewrap runs only on Linux").Hint("Use --sandbox container.")
	}
	if r.Settings.Image != "" {
		return nil, problem.New(problem.Local, "the bwrap engine cannot enforce `hands.image`").
			Hint("Use --sandbox container, or remove that setting from runtime.yaml.")
	}
	program, err := proc.LookPath("bwrap", ".", r.Environ)
	if err != nil {
		return nil, problem.New(problem.Local, "bubblewrap is not installed").
			Hint("Install bubblewrap: `sudo apt install bubblewrap`, or the same package with dnf or pacman.")
	}
	b := bubblewrap{program: program, filesystem: r.Settings.Filesystem, network: r.network(), private: privateFolders(r.Environ)}
	// Overlays came with bubblewrap 0.11, and not every kernel allows them.
	if b.overlay = b.filesystem == project.FilesystemFull; b.overlay && b.probe(ctx) == nil {
		return b, nil
	}
	b.overlay = false
	return b, b.probe(ctx)
}

func (b bubblewrap) probe(ctx context.Context) error {
	var log proc.Tail
	argv := slices.Concat(b.isolation(), []string{"bash", "-c", ":"})
	err := proc.Run(ctx, proc.Spec{Argv: argv, Dir: "/", Env: []string{"PATH=" + systemPath}, Stderr: &log})
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	restriction, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") // only a kernel with AppArmor has it
	failure := problem.New(problem.Local, "bubblewrap cannot make a sandbox (%s)", cmp.Or(strings.Join(log.Lines(1), ""), err.Error()))
	if strings.TrimSpace(string(restriction)) == "1" {
		return failure.Hint("Lift AppArmor's limit on user namespaces: load its bwrap-userns-restrict profile, " +
			"or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.")
	}
	return failure.Hint("Allow user namespaces, which bubblewrap needs: see the sysctl user.max_user_namespaces, " +
		"and inside Docker the container's seccomp profile.")
}

// isolation is the command for an empty sandbox that can run the host's programs.
func (b bubblewrap) isolation() []string {
	// As PID 1, the agent cannot be killed from inside.
	argv := []string{b.program, "--unshare-all", "--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "hands"}
	if b.network {
		argv = append(argv, "--share-net")
	}
	for _, folder := range systemFolders {
		if target, err := os.Readlink(folder); err == nil {
			argv = append(argv, "--symlink", target, folder)
		} else if _, err := os.Stat(folder); err == nil && b.overlay {
			argv = append(argv, "--overlay-src", folder, "--tmp-overlay", folder)
		} else if err == nil {
			argv = append(argv, "--ro-bind", folder, folder)
		}
	}
	return append(argv, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
}

func (b bubblewrap) launch(workspace, scratch string) (instance, error) {
	argv, config := b.isolation(), b.config()
	for _, path := range config {
		argv = append(argv, "--ro-bind-try", path, path)
	}
	for _, folder := range exposed(slices.Concat(b.private, []string{workspace, scratch}), slices.Concat(systemFolders, config)) {
		argv = append(argv, "--tmpfs", folder, "--remount-ro", folder)
	}
	bind := "--bind"
	if b.filesystem == project.FilesystemReadOnly {
		bind = "--ro-bind"
	}
	// A FIFO can be written on a read-only mount, but not swapped for a link.
	pipes := filepath.Join(scratch, "pipes")
	argv = append(argv, bind, workspace, Workspace, "--ro-bind", pipes, sandboxPipes)
	if b.filesystem != project.FilesystemFull {
		argv = append(argv, "--remount-ro", "/")
	}
	argv = slices.Concat(argv, []string{"bash"}, agentArgs(sandboxPipes, Workspace))
	return startLocal(argv, append(cleanEnviron("/tmp"), "PATH="+systemPath), pipes, mounted{})
}

func (b bubblewrap) config() []string {
	var paths []string
	for _, pattern := range sharedConfig {
		matches, _ := filepath.Glob("/etc/" + pattern) // the patterns are valid
		paths = append(paths, matches...)
	}
	if b.network {
		paths = append(paths, "/etc/resolv.conf")
	}
	return paths
}

// privateFolders are the caller's home, OC_HOME and temporary folder.
func privateFolders(environ []string) []string {
	home := proc.Getenv(environ, "HOME")
	var folders []string
	for _, folder := range []string{home, filepath.Join(home, ".oc"), proc.Getenv(environ, "OC_HOME"), proc.Getenv(environ, "TMPDIR")} {
		if _, err := os.Stat(folder); err == nil {
			folders = append(folders, fsutil.RealPath(folder))
		}
	}
	return folders
}

// exposed returns the outermost private folders that lie under shared ones.
func exposed(private, shared []string) []string {
	var found []string
	for _, folder := range slices.Sorted(slices.Values(private)) {
		holds := func(outer string) bool { return within(outer, folder) }
		if slices.ContainsFunc(shared, holds) && !slices.Contains(shared, folder) && !slices.ContainsFunc(found, holds) {
			found = append(found, folder)
		}
	}
	return found
}
