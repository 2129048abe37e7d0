package hands

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
)

// DefaultImage is the container engine's image, unless hands.image names another.
const DefaultImage = "docker.io/library/debian:stable-slim"

// answerLimit is how long docker or podman may take to answer a question.
const answerLimit = 15 * time.Second

// container isolates hands with docker or podman, perhaps in a virtual machine.
type container struct {
	program    string
	environ    []string
	image      string
	user       string
	filesystem project.Filesystem
	network    bool
}

func findContainer(ctx context.Context, r Request) (driver, error) {
	c := container{environ: r.Environ, image: cmp.Or(r.Settings.Image, DefaultImage), filesystem: r.Settings.Filesystem, network: r.network()}
	var lacksImage, silent error
	for _, name := range []string{"docker", "podman"} {
		var err error
		if c.program, err = proc.LookPath(name, ".", r.Environ); err != nil {
			continue
		}
		if _, err = c.ask(ctx, "image", "inspect", "--format", "{{.Id}}", "--", c.image); err == nil {
			c.user, err = c.owner(ctx, name)
		} else if _, err = c.ask(ctx, "version"); err == nil {
			lacksImage = cmp.Or[error](lacksImage, problem.New(problem.Local, "%s does not have the image %s", name, c.image).
				Hint("Fetch the image for hands: `%s pull %s`.", name, c.image))
			continue
		}
		if err == nil {
			return c, nil
		}
		silent = cmp.Or[error](silent, problem.New(problem.Local, "%s does not answer (%w)", name, err).
			Hint("Start %s, and check that `%s version` works.", name, name))
	}
	missing := problem.New(problem.Local, "neither docker nor podman is installed").
		Hint("Install docker or podman, and pull %s.", c.image)
	return nil, cmp.Or[error](ctx.Err(), lacksImage, silent, missing)
}

// owner returns the container's user whose files belong to the caller. That is
// root wherever the engine maps owners: in a virtual machine, or when rootless.
func (c container) owner(ctx context.Context, name string) (string, error) {
	const root = "0:0"
	if runtime.GOOS != "linux" || name == "podman" || os.Getuid() == 0 {
		return root, nil
	}
	info, err := c.ask(ctx, "info", "--format", "{{json .}}")
	if err != nil || mapsOwners(info) {
		return root, err
	}
	return fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()), nil
}

// mapsOwners reads the info of docker, or of a podman that goes by its name.
func mapsOwners(info []byte) bool {
	var engine struct {
		OperatingSystem string
		SecurityOptions []string
		Host            struct{ Security struct{ Rootless bool } }
	}
	_ = json.Unmarshal(info, &engine) // each engine has only some of these, and the rest stay empty
	return engine.OperatingSystem == "Docker Desktop" || slices.Contains(engine.SecurityOptions, "name=rootless") || engine.Host.Security.Rootless
}

// command does not use package proc, which on oc's death would kill podman
// before it had removed the container. The agent's stdin is the lifeline here:
// when it closes the container ends, and every client with it.
func (c container) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.program, args...)
	cmd.Env = append([]string{}, c.environ...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

func (c container) ask(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	var log proc.Tail
	cmd := c.command(ctx, args...)
	cmd.Stderr = &log
	answer, err := cmd.Output()
	if last := log.Lines(1); err != nil && last != nil {
		err = errors.New(last[0])
	}
	return answer, err
}

func (c container) runArgs(name, workspace string) []string {
	args := []string{
		"run", "--rm", "--interactive", "--pull=never", "--name", name, "--log-driver=none", "--no-healthcheck",
		"--user", c.user, "--security-opt=no-new-privileges",
		"--security-opt=label=disable", // else SELinux denies the workspace
		"--tmpfs", "/tmp:exec,mode=1777", "--tmpfs", sandboxPipes + ":mode=1777",
		"--mount", bindMount(workspace, c.filesystem == project.FilesystemReadOnly),
	}
	if c.filesystem != project.FilesystemFull {
		args = append(args, "--read-only", "--cap-drop=ALL")
	}
	if c.network {
		args = append(args, "--network=host", "--cap-drop=NET_RAW")
	} else {
		args = append(args, "--network=none")
	}
	for _, variable := range cleanEnviron("/tmp") {
		args = append(args, "--env", variable)
	}
	// Both engines pass the caller's proxies on unasked, passwords and all.
	for _, proxy := range []string{"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"} {
		args = append(args, "--env", proxy+"=", "--env", strings.ToUpper(proxy)+"=")
	}
	return slices.Concat(args, []string{"--entrypoint", "bash", "--", c.image}, agentArgs(sandboxPipes, Workspace))
}

// bindMount is a line of CSV, which is how both engines read --mount.
func bindMount(workspace string, readOnly bool) string {
	fields := []string{"type=bind", "source=" + workspace, "target=" + Workspace}
	if readOnly {
		fields = append(fields, "readonly")
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // a Builder takes all
	return strings.TrimSuffix(line.String(), "\n")
}
