package imagebox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/gateway/proxy"
	"github.com/oc-runtime/oc/internal/localrun/imagebox/pid1"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
)

// What a brain sees, besides that which the contract fixes.
const (
	hostname  = "brain"
	proxyPort = 3128
	caFile    = pid1.Dir + "/ca.pem"
)

// Launcher returns a launcher that gives each brain a sandbox of its own. allowHosts are the runtime's.
func (e *Engine) Launcher(image *Image, allowHosts []string) brain.Launcher {
	l := launcher{Engine: e, Image: image, tunnels: map[int]string{}}
	for _, host := range allowHosts {
		if port, err := TunnelPort(host); port != 0 && err == nil {
			l.tunnels[port] = host
		}
	}
	return l
}

// TunnelPort returns the port at which a brain in its image finds an allowed host that is this machine.
// Its client goes there without the proxy, and so would come to the sandbox's own loopback. For any other host, it is 0.
func TunnelPort(allowed string) (int, error) {
	host, digits, _ := strings.Cut(allowed, ":")
	port, _ := strconv.Atoi(digits) // with none it is 0
	switch {
	case !proxy.IsDirect(host):
		return 0, nil
	case digits == "":
		return 0, fmt.Errorf("the image has a loopback of its own, so name each port, as in %s:5432", host)
	case port < 1024 || port > math.MaxUint16 || slices.Contains([]int{contract.DefaultBrainPort, contract.DefaultMCPPort, proxyPort}, port):
		return 0, fmt.Errorf("inside the image that port is not free, so move the server to one from 1024 other than %d, %d and %d", proxyPort, contract.DefaultBrainPort, contract.DefaultMCPPort)
	}
	return port, nil
}

type launcher struct {
	*Engine
	*Image
	// tunnels maps a port of the sandbox to the address of this machine that it leads to.
	tunnels map[int]string
}

func (launcher) Isolated() bool { return true }

func (l launcher) Launch(ctx context.Context, options brain.LaunchOptions) (*brain.Launched, error) {
	command := l.command
	command.Env = l.env(options)
	encoded, err := json.Marshal(command)
	if err != nil {
		return nil, err
	}
	line, theirs, err := pid1.NewLine()
	if err != nil {
		return nil, err
	}
	var log proc.Tail
	output := io.MultiWriter(&log, options.Log)
	// The image's variables go by stdin. In Env, an LD_PRELOAD would act on the host.
	process, err := proc.Start(proc.Spec{
		Argv: l.argv(options), Dir: "/", Stdin: bytes.NewReader(encoded), Stdout: output, Stderr: output, ExtraFiles: []*os.File{theirs},
	})
	theirs.Close() // the child has its own copy
	if err != nil {
		return nil, errors.Join(err, line.Close())
	}
	s := &sandbox{line: line}
	defer context.AfterFunc(ctx, process.Kill)()
	if err := s.start(ctx, options, l.tunnels); err != nil {
		process.Kill()
		s.release()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, l.explain(err, &log)
	}
	return &brain.Launched{
		Process: process, Port: contract.DefaultBrainPort, Dial: line.Dial, Release: s.release,
		StateDir: contract.BoxStateDir, MCPEndpoint: "http://" + pid1.Loopback(contract.DefaultMCPPort) + "/mcp",
	}, nil
}

func (l launcher) argv(options brain.LaunchOptions) []string {
	user := strconv.Itoa(project.UserID)
	argv := []string{
		l.bwrap, "--unshare-all", "--unshare-user", "--uid", user, "--gid", user, "--cap-drop", "ALL",
		"--as-pid-1", "--die-with-parent", "--new-session", "--hostname", hostname,
		"--ro-bind", l.root, "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
		"--bind", options.Home, contract.BoxHome,
		"--tmpfs", pid1.Dir, "--ro-bind", options.Gateway.CAFile(), caFile,
	}
	for _, inside := range slices.Sorted(maps.Keys(l.first.Files)) {
		argv = append(argv, "--ro-bind", l.first.Files[inside], inside)
	}
	return slices.Concat(argv, []string{"--remount-ro", pid1.Dir, "--chdir", "/"}, l.first.Argv)
}

func (l launcher) env(options brain.LaunchOptions) []string {
	env := slices.Concat(l.command.Env, options.Gateway.EnvAt(pid1.Loopback(proxyPort), caFile), options.Env, []string{"HOME=" + contract.BoxHome})
	env = slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, contract.EnvBrainPort+"=") })
	if !options.DefaultPort {
		env = append(env, contract.EnvBrainPort+"="+strconv.Itoa(contract.DefaultBrainPort))
	}
	return brain.Distinct(env)
}

// errCommand marks a failure of the image's own command to start.
var errCommand = errors.New("starting the image's command")

func (l launcher) explain(err error, log *proc.Tail) error {
	program := l.command.Argv[0]
	switch {
	case errors.Is(err, pid1.ErrGone):
		return problem.New(problem.Local, "bubblewrap could not start the image%s", log.Quote(5)).Hint("`oc runtime doctor` checks this machine")
	case !errors.Is(err, errCommand):
		return err
	case errors.Is(err, syscall.ENOENT):
		return problem.New(problem.Runtime, "the image lacks its command %q, or the interpreter or loader that it needs", program).
			Hint("check `command:` in %s, and that `image.base` has what %s runs on", project.ConfigName, path.Base(program))
	case errors.Is(err, syscall.ENOEXEC):
		return problem.New(problem.Runtime, "the image's command %q is not a program for this machine", program).
			Hint("give a script a #! line; build a binary for $OC_TARGET_OS and $OC_TARGET_ARCH")
	}
	return problem.New(problem.Runtime, "%w", err).Hint("%s must be executable, and OC_HOME on a file system that is not mounted noexec", program)
}

// sandbox is what oc holds of one launch.
type sandbox struct {
	line      *pid1.Line
	listeners []net.Listener
}

// start opens the brain's ways out before there is a brain to take their ports.
func (s *sandbox) start(ctx context.Context, options brain.LaunchOptions, tunnels map[int]string) error {
	ways := map[int]func(net.Listener){contract.DefaultMCPPort: options.Tools.ServeTrusted, proxyPort: options.Gateway.ServeTrusted}
	for port, address := range tunnels {
		ways[port] = func(l net.Listener) { options.Gateway.ServeTunnel(l, address) }
	}
	for port, serve := range ways {
		listener, err := s.line.Listen(ctx, port)
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, listener)
		serve(listener)
	}
	if err := s.line.Start(); err != nil {
		return fmt.Errorf("%w: %w", errCommand, err)
	}
	return nil
}

func (s *sandbox) release() {
	s.line.Close() // a socket is closed whatever this says
	for _, listener := range s.listeners {
		listener.Close()
	}
}
