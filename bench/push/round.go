package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// scripts push the project to $REPO:$VERSION, and keep what they like in $STATE.
var scripts = map[string]string{
	"oc": `OC_HOME=$STATE exec ../oc runtime push --skip-validate --repository "$REPO" --version "$VERSION"`,
	// Two streamed layers, the first of them kept in the registry under a hash of the lockfile.
	"crane": `
deps=$REPO:deps-$(sha256sum package-lock.json | cut -c1-16)
crane digest "$deps" || tar -c --transform 's,^,app/,S' node_modules | crane append --oci-empty-base -f - -t "$deps"
tar -c --transform 's,^,app/,S' package.json package-lock.json runtime.yaml src | crane append -b "$deps" -f - -t "$REPO:$VERSION"`,
	"buildah": `
storage=(--root "$STATE/root" --runroot "$STATE/run" --storage-driver overlay)
buildah "${storage[@]}" build --layers -f ../Containerfile -t bench .
buildah "${storage[@]}" push --tls-verify=false bench "docker://$REPO:$VERSION"`,
}

// The pushes of a round, in order.
const (
	cold = iota
	unchanged
	edit
	bump
	pushes
)

// changes come before each push. sed replaces a file, as an editor or npm does.
var changes = [pushes]struct{ version, script string }{
	cold:      {"1.0.0", ""},
	unchanged: {"1.0.0", ""},
	edit:      {"1.0.1", `sed -i "\$a // $RANDOM" src/server.ts`},
	bump:      {"1.0.2", `sed -i "\$a // $RANDOM" node_modules/ms/index.js; sed -i '$s/$/ /' node_modules/ms/package.json node_modules/.package-lock.json package-lock.json`},
}

type measurement struct {
	// cpu is user and system time, without the registry's.
	seconds, cpu float64
	// traffic is all that crossed loopback, both ways and headers included.
	traffic, peakMemory float64
}

type round struct {
	pushes    [pushes]measurement
	imageSize float64
}

func runRound(ctx context.Context, work, tool string) (result round, err error) {
	err = withRegistry(ctx, work, func(state, repository string) error {
		project := filepath.Join(work, "project")
		for i, change := range changes {
			// What the last run left to be written must not slow this one.
			if _, err := shell(ctx, project, change.script+"\nsync"); err != nil {
				return err
			}
			result.pushes[i], err = measure(ctx, project, scripts[tool], "STATE="+state, "REPO="+repository, "VERSION="+change.version)
			if err != nil {
				return err
			}
		}
		result.imageSize, err = imageSize(ctx, repository+":"+changes[cold].version)
		return err
	})
	return result, err
}

func measure(ctx context.Context, dir, script string, env ...string) (measurement, error) {
	before, err := loopbackBytes()
	if err != nil {
		return measurement{}, err
	}
	started := time.Now()
	state, err := shell(ctx, dir, script, env...)
	if err != nil {
		return measurement{}, err
	}
	seconds := time.Since(started).Seconds()
	after, err := loopbackBytes()
	return measurement{
		seconds: seconds, cpu: (state.UserTime() + state.SystemTime()).Seconds(),
		traffic: after - before, peakMemory: float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024,
	}, err
}

func loopbackBytes() (float64, error) {
	table, err := os.ReadFile("/proc/net/dev")
	if err != nil {
		return 0, err
	}
	_, counters, found := strings.Cut(string(table), " lo:")
	if !found {
		return 0, errors.New("/proc/net/dev has no loopback interface")
	}
	return strconv.ParseFloat(strings.Fields(counters)[0], 64)
}

func imageSize(ctx context.Context, ref string) (size float64, err error) {
	tag, err := name.NewTag(ref)
	if err != nil {
		return 0, err
	}
	image, err := remote.Image(tag, remote.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return 0, err
	}
	for _, layer := range manifest.Layers {
		size += float64(layer.Size)
	}
	return size, nil
}
