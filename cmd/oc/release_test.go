package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

func TestRelease(t *testing.T) {
	hosted := &hostedRegistries{}
	runStories(t, "release", commands{
		"hosted-registry": hosted.start, "hosted-state": hosted.printState,
		"registry": startRegistry, "refusing-registry": startRefusingRegistry, "no-registry": startNoRegistry,
		"runtime": writeStubRuntime, "replace": replaceInFile, "republish": republish, "type-in": typeIn,
	})
}

// startRegistry gives a story a CNCF distribution of its own, at $REGISTRY:
//
//	registry [basic|token] [tls] [login]
//
// Its account is $REGISTRY_USER with $REGISTRY_PASSWORD, and its CA is the file
// $REGISTRY_CA. "login" puts both in $HOME/.docker, so that skopeo and podman can take
// --authfile $REGISTRY_AUTH and --cert-dir $REGISTRY_CERTS.
func startRegistry(ts *testscript.TestScript, _ bool, args []string) {
	options := registrytest.Options{TLS: slices.Contains(args, "tls")}
	for _, auth := range []registrytest.Auth{registrytest.Basic, registrytest.Token} {
		if slices.Contains(args, string(auth)) {
			options.Auth = auth
		}
	}
	server := registrytest.Start(storyT(ts), options)
	offerRegistry(ts, server, server.Direct, args)
}

// offerRegistry tells a story of a registry at host, and logs in if args ask for that.
func offerRegistry(ts *testscript.TestScript, server *registrytest.Registry, host string, args []string) {
	docker := filepath.Join(ts.Getenv("HOME"), ".docker")
	if slices.Contains(args, "login") {
		server.LogIn(storyT(ts), docker)
	}
	for name, value := range map[string]string{
		"REGISTRY": host, "REGISTRY_CA": server.CA,
		"REGISTRY_USER": registrytest.User, "REGISTRY_PASSWORD": registrytest.Password,
		"REGISTRY_AUTH": filepath.Join(docker, "config.json"), "REGISTRY_CERTS": filepath.Join(docker, "certs.d", host),
	} {
		ts.Setenv(name, value)
	}
}

// startRefusingRegistry sets $REGISTRY to one that says no: refusing-registry STATUS ESCAPED-TEXT [HEADER VALUE] [once]
func startRefusingRegistry(ts *testscript.TestScript, _ bool, args []string) {
	status, err := strconv.Atoi(args[0])
	ts.Check(err)
	server, times := registrytest.InMemory(storyT(ts), false), registrytest.Always
	if args[len(args)-1] == "once" {
		args, times = args[:len(args)-1], 1
	}
	server.Inject(registrytest.On("/v2/.", times, registrytest.Answer(status, unescapeArgument(ts, args[1]), args[2:]...)))
	ts.Setenv("REGISTRY", server.Host)
}

func startNoRegistry(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("REGISTRY", registrytest.Unreachable(storyT(ts)))
}

func unescapeArgument(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + text + `"`)
	ts.Check(err)
	return plain
}

const stubConfig = "name: demo\nversion: 1.0.0\ncontract_version: '1'\nsdk: claude\ncommand: [./brain]\n"

// writeStubRuntime writes a project named demo, that builds but does not run: runtime DIR [REPOSITORY]
func writeStubRuntime(ts *testscript.TestScript, _ bool, args []string) {
	writeStubBinary(ts, false, []string{filepath.Join(args[0], "brain"), "amd64"})
	writeStoryFile(ts, filepath.Join(args[0], "runtime.yaml"), fmt.Appendf(nil, "%simage: {repository: %q}\n", stubConfig, append(args, "local")[1]), 0o644)
}

// republish publishes a version's image with a report, and any labels:
//
//	republish REPOSITORY FROM-VERSION TO-VERSION REPORT-FILE [LABEL=ESCAPED-TEXT...]
func republish(ts *testscript.TestScript, _ bool, args []string) {
	ctx, client := storyT(ts).Context(), registry.NewClient(ts.Getenv("OC_HOME"), []string{"HOME=" + ts.Getenv("HOME")})
	name := registry.Anchor(args[0], ts.MkAbs("."))
	fetched, err := client.Fetch(ctx, name+":"+args[1], v1.Platform{})
	ts.Check(err)
	image := fetched.Image
	for _, label := range args[4:] {
		config, err := image.ConfigFile()
		ts.Check(err)
		key, value, _ := strings.Cut(label, "=")
		config.Config.Labels[key] = unescapeArgument(ts, value)
		image, err = mutate.Config(image, config.Config)
		ts.Check(err)
	}
	repository, err := client.Open(name, "")
	ts.Check(err)
	report := registry.Attachment{Kind: registry.Report, Content: []byte(ts.ReadFile(args[3]))}
	_, err = repository.Publish(ctx, registry.Release{Version: args[2], Artifact: image, Attachments: []registry.Attachment{report}})
	ts.Check(err)
}

// typeIn runs `oc runtime login $REGISTRY` on a terminal, answers each prompt, and
// prints the screen and the exit code: type-in ESCAPED-KEYS...
func typeIn(ts *testscript.TestScript, _ bool, args []string) {
	login := exec.CommandContext(storyT(ts).Context(), testkit.Need(storyT(ts), "oc"), "runtime", "login", ts.Getenv("REGISTRY"))
	login.Env = []string{"HOME=" + ts.Getenv("HOME"), "NO_COLOR=1", "GORACE=" + ts.Getenv("GORACE"), "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
	terminal, err := pty.Start(login)
	ts.Check(err)
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	for _, keys := range args {
		prompt, err := screen.ReadString(':')
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), prompt)
		_, err = terminal.WriteString(unescapeArgument(ts, keys))
		ts.Check(err)
	}
	_, _ = screen.WriteTo(ts.Stdout()) // a closed terminal ends with an error
	_ = login.Wait()
	fmt.Fprintln(ts.Stdout(), "exit", login.ProcessState.ExitCode())
}
