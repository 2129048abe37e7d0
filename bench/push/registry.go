package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// withRegistry gives a round an empty folder for its cache, and a repository in an empty registry.
func withRegistry(ctx context.Context, work string, use func(state, repository string) error) error {
	state, err := os.MkdirTemp(work, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state) // it goes with work at the latest
	host, stop, err := startRegistry(ctx, state)
	if err != nil {
		return err
	}
	defer stop()
	return use(state, host+"/bench")
}

// startRegistry runs an empty registry. It stays in the benchmark's session, so
// that the scheduler ranks it with the tool that it serves.
func startRegistry(ctx context.Context, dir string) (host string, stop func(), err error) {
	config, log := filepath.Join(dir, "registry.yml"), filepath.Join(dir, "registry.log")
	err = os.WriteFile(config, fmt.Appendf(nil, `version: 0.1
log: {level: info, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: %q}}
http: {addr: "127.0.0.1:0"}
`, filepath.Join(dir, "registry")), 0o600)
	if err != nil {
		return "", nil, err
	}
	output, err := os.Create(log)
	if err != nil {
		return "", nil, err
	}
	defer output.Close() // the registry writes through its own copy
	registry := exec.CommandContext(ctx, "docker-registry", "serve", config)
	registry.Stdout, registry.Stderr = output, output
	if err := registry.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = registry.Process.Kill() // it may have ended already
		_ = registry.Wait()         // it reports only the kill
	}
	listening := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)"`)
	var written []byte
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if written, err = os.ReadFile(log); err != nil {
			stop()
			return "", nil, err
		}
		if match := listening.FindSubmatch(written); match != nil {
			return string(match[1]), stop, nil
		}
	}
	stop()
	return "", nil, fmt.Errorf("the registry did not start:\n%s", written)
}
