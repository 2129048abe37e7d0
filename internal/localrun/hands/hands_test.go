package hands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestChoose(t *testing.T) {
	testkit.Need(t, "bash")
	const (
		works      = "echo {}"
		lacksImage = `[ "$1" = version ]`
		silent     = "echo 'Cannot connect to the Docker daemon' >&2; exit 1"
	)
	type programs = map[string]string
	for name, c := range map[string]struct {
		installed programs
		request   Request
		// want is the engine and any notice, or parts of the error and its hint.
		want []string
	}{
		"a container before the host": {programs{"docker": silent, "podman": works}, Request{NoFallback: "--live"}, []string{"chose container."}},
		"an image picks a container":  {programs{"bwrap": works, "docker": works}, Request{Settings: project.Hands{Image: "x"}}, []string{"chose container."}},
		"fallback":                    {programs{"docker": lacksImage}, Request{}, []string{"chose host.", "not isolated"}},
		"fallback with a network":     {nil, Request{Settings: project.Hands{Network: new(true)}}, []string{"chose host."}},
		"host on request":             {nil, Request{Engine: Host, NoFallback: "--live"}, []string{"chose host."}},
		"no fallback": {
			programs{"docker": silent, "podman": lacksImage}, Request{NoFallback: "--live"},
			[]string{"--live needs a sandbox", "podman pull " + DefaultImage, "--sandbox host"},
		},
		"no fallback past a setting": {nil, Request{Settings: project.Hands{Network: new(false)}}, []string{"`hands.network: false` needs a sandbox"}},
		"host and a setting":         {nil, Request{Engine: Host, Settings: project.Hands{Filesystem: "read-only"}}, []string{"cannot enforce `hands.filesystem: read-only`"}},
		"daemon down":                {programs{"docker": silent}, Request{Engine: Container}, []string{"Cannot connect", "Start docker"}},
		"unknown engine":             {nil, Request{Engine: "jail"}, []string{`no sandbox engine "jail"`}},
	} {
		t.Run(name, func(t *testing.T) {
			c.request.Environ = standIns(t, c.installed)
			var got string
			if plan, err := Choose(t.Context(), c.request); err != nil {
				got = err.Error() + "\n" + problem.HintOf(err)
			} else {
				got = "chose " + string(plan.Engine) + ". " + plan.Notice
			}
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("no %q in:\n%s", want, got)
				}
			}
		})
	}
}

// standIns returns an environment whose only programs are these scripts.
func standIns(t *testing.T, scripts map[string]string) []string {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o755))
	}
	return []string{"PATH=" + dir}
}

func TestFullFilesystemWithoutOverlays(t *testing.T) {
	testkit.NeedBubblewrap(t)
	old := `case "$*" in *--overlay-src*) echo 'bwrap: Unknown option' >&2; exit 1;; esac; exec ` + shellQuote(testkit.Need(t, "bwrap")) + ` "$@"`
	b := rig{engine: Bubblewrap, environ: standIns(t, map[string]string{"bwrap": old})}.open(t, project.Hands{Filesystem: project.FilesystemFull})
	b.sh("mkdir /opt && [[ ! -w /usr ]]")
}

func TestEngineThatFailsToStart(t *testing.T) {
	docker := `[ "$1" != run ] || { echo 'exec: "bash": not found' >&2; exit 127; }`
	b := rig{engine: Container, environ: standIns(t, map[string]string{"docker": docker})}.open(t, project.Hands{})
	_, err := b.List(t.Context(), "")
	wantError(t, err, "did not start\n  | exec: \"bash\": not found")
}

func TestMapsOwners(t *testing.T) {
	for info, want := range map[string]bool{
		`{"OperatingSystem":"Debian","SecurityOptions":["name=seccomp,profile=builtin"]}`: false,
		`{"SecurityOptions":["name=seccomp,profile=builtin","name=rootless"]}`:            true,
		`{"OperatingSystem":"Docker Desktop"}`:                                            true,
		`{"host":{"security":{"rootless":true}}}`:                                         true,
	} {
		if got := mapsOwners([]byte(info)); got != want {
			t.Errorf("%s: got %t", info, got)
		}
	}
}
