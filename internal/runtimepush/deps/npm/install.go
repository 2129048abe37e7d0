// Package npm is the deps.Installer for a project with a package-lock.json.
package npm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Installer is one lockfile on one platform.
type Installer struct {
	lockfile *lockfile
	platform scan.Platform
	// scripts runs the packages' install scripts, on this machine.
	scripts bool
	environ []string
}

// New reads the lockfile of the project in dir.
func open(dir string, platform scan.Platform, scripts bool, environ []string) (Installer, error) {
	lockfile, err := readLockfile(dir)
	return Installer{lockfile: lockfile, platform: platform, scripts: scripts, environ: environ}, err
}

// Replaces lists the node_modules folders of the project and its workspaces.

// WithInstallScripts goes by the lockfile, and gives each package's folder.
func (i Installer) WithInstallScripts(dir string) []string { return i.lockfile.withInstallScripts(dir) }

// Key changes when the installed files may.
func (i Installer) Key() (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, i.platform, i.scripts) // a hash takes every write
	for _, name := range i.lockfile.inputs() {
		fmt.Fprintf(hash, "\x00%s\x00", name) // a hash takes every write
		if err := i.copyInput(name, hash); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (i Installer) copyInput(name string, w io.Writer) error {
	file, err := os.Open(filepath.Join(i.lockfile.dir, name))
	if err != nil {
		return err
	}
	defer file.Close() // only read from
	_, err = io.Copy(w, file)
	return err
}

// Files returns those that Install left in dir.
func (Installer) files(ctx context.Context, dir string) (tree.Entries, error) {
	installed, err := tree.Walk(ctx, dir, tree.Rules{})
	if err != nil {
		return nil, err
	}
	// The folders that were made for npm's inputs are no part of it.
	return slices.DeleteFunc(installed.Entries, func(entry *tree.Entry) bool {
		_, dependency := tree.PackageOf(entry.Path)
		return !dependency
	}), nil
}

// Install fills an empty folder.
func (i Installer) Install(ctx context.Context, dir string) error {
	staged, err := i.stage(dir)
	if err != nil {
		return err
	}
	if err := i.npm(ctx, dir, "ci", "--omit=dev", "--include=optional", "--ignore-scripts", "--prefer-offline"); err != nil {
		return err
	}
	if err := i.dropOtherLibc(dir); err != nil {
		return err
	}
	if folders := i.lockfile.withInstallScripts(dir); i.scripts && len(folders) > 0 {
		if err := i.npm(ctx, dir, append([]string{"rebuild", "--ignore-scripts=false"}, packageNames(folders)...)...); err != nil {
			return err
		}
	}
	// npm's note of the install differs with its version and with where packages came from.
	if err := removeAll(dir, append(staged, "node_modules/.package-lock.json")); err != nil {
		return err
	}
	return i.dropForeignBinaries(ctx, dir)
}

// stage copies what npm needs from the project, and returns the files' names.
func (i Installer) stage(dir string) ([]string, error) {
	files := append(i.lockfile.localPrograms(), i.lockfile.inputs()...)
	for _, name := range files {
		if err := i.stageFile(name, filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	// npm reads only UTF-8, and takes any other lockfile for a missing one.
	return files, os.WriteFile(filepath.Join(dir, lockfileName), []byte(i.lockfile.text), 0o600)
}

func (i Installer) stageFile(name, destination string) error {
	if err := os.MkdirAll(filepath.Dir(destination), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(i.copyInput(name, file), file.Close())
}

func packageNames(folders []string) []string {
	names := make([]string, len(folders))
	for i, folder := range folders {
		names[i] = folder[strings.LastIndex(folder, "node_modules/")+len("node_modules/"):]
	}
	return names
}

func (i Installer) libc() string { return cmp.Or(i.platform.Libc, scan.Glibc) }

func (i Installer) npm(ctx context.Context, dir string, args ...string) error {
	cpu := strings.Replace(i.platform.Arch, "amd64", "x64", 1)
	var output proc.Tail
	err := proc.Run(ctx, proc.Spec{
		Argv: slices.Concat([]string{"npm"}, args,
			[]string{"--os=" + i.platform.OS, "--cpu=" + cpu, "--libc=" + i.libc(), "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=warn"}),
		Dir: dir,
		// Scripts that download a prebuilt addon choose it by these.
		Env:    slices.Concat(i.environ, []string{"npm_config_platform=" + i.platform.OS, "npm_config_arch=" + cpu}),
		Stdout: &output, Stderr: &output,
	})
	if errors.Is(err, exec.ErrNotFound) {
		return problem.New(problem.Local, "cannot install the image's dependencies: npm is not on PATH").
			Hint("install Node 22 or later, or set image.dependencies to none to pack node_modules as it is")
	}
	// npm only warns of a file that it could not write, and may then exit 0 with the file cut short.
	if slices.ContainsFunc(output.Lines(math.MaxInt), func(line string) bool { return strings.Contains(line, " ENOSPC") }) {
		return fmt.Errorf("installing the dependencies for %s: %w", i.platform, &fs.PathError{Op: "npm " + args[0] + " in", Path: dir, Err: syscall.ENOSPC})
	}
	if exit, ok := errors.AsType[proc.Exit](err); ok {
		return problem.New(problem.Local, "installing the dependencies for %s: `npm %s` %w%s", i.platform, args[0], exit, output.Quote(40)).
			Hint("fix what it reports; if package.json has changed, `npm install` brings %s up to date", lockfileName)
	}
	return err
}
