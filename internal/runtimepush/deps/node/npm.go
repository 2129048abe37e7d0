package node

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
)

// npmLock is the one name that every npm reads: from 12, it passes over npm-shrinkwrap.json.
const npmLock = "package-lock.json"

func npm() manager {
	return manager{
		name: monorepo.NPM, settings: []string{".npmrc"}, state: []string{"node_modules/.package-lock.json"},
		blocked: regexp.MustCompile(`\d+ packages? had install scripts blocked[^.]*`),
		approve: "approve or deny each in the allowScripts of package.json, which `npm install-scripts ls` helps with",
		adapt:   adaptNPM, install: installNPM,
	}
}

type lockedPackage struct {
	Resolved            string
	Link, Dev, Optional bool
}

// locked returns the lockfile's packages by folder. The root's is "".
func (s *site) locked() (map[string]lockedPackage, error) {
	var file struct{ Packages map[string]lockedPackage }
	if err := json.Unmarshal([]byte(s.lockText), &file); err != nil {
		return nil, problem.New(problem.Local, "%s is not valid: %w", s.lockName, err).Hint("run `npm install` to write it again")
	}
	if file.Packages == nil {
		return nil, problem.New(problem.Local, "%s is in the format of npm 6, or lists no packages", s.lockName).
			Hint("run `npm install` with npm 10 or later to bring it up to date")
	}
	return file.Packages, nil
}

// adaptNPM goes by the lockfile, which knows of local packages at any depth, and whether install-links has made copies of them.
func adaptNPM(ctx context.Context, s *site, in *inputs) error {
	packages, err := s.locked()
	if err != nil {
		return err
	}
	lock, _ := s.Project.InContext(filepath.Join(s.Root.Dir, s.lockName))
	delete(in.files, lock)
	in.set(filepath.Join(s.Root.Dir, npmLock), input{content: []byte(s.lockText)})
	for _, folder := range slices.Sorted(maps.Keys(packages)) {
		locked := packages[folder]
		address, onDisk := strings.CutPrefix(locked.Resolved, "file:")
		if !onDisk && !locked.Link {
			continue
		}
		source := filepath.Join(s.Root.Dir, address)
		if _, inside := s.Project.InContext(source); !inside || filepath.IsAbs(address) {
			if !locked.Dev && !packages[address].Dev && !s.isMember() {
				return s.Outside(folder, address)
			}
			continue
		}
		if _, isFolder := s.Resolve(source, "", "file:."); !isFolder {
			in.add(source, false)
			continue
		}
		if !locked.Link && !locked.Dev {
			s.copies = true
			if err := stageWhole(ctx, in, source); err != nil {
				return err
			}
			// npm runs `prepare` to make the copy, whatever it is told.
			manifest, _ := s.Project.InContext(filepath.Join(source, monorepo.ManifestName))
			delete(in.files, manifest)
		}
		if err := s.stageManifest(ctx, in, source); err != nil {
			return err
		}
	}
	return nil
}

func installNPM(ctx context.Context, s *site, dir string) ([]string, error) {
	packages, err := s.locked()
	if err != nil {
		return nil, err
	}
	common := []string{"--os=" + s.Platform.OS, "--cpu=" + cpu(s.Request), "--libc=" + s.Libc(), "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=warn"}
	args := []string{"ci", "--omit=dev", "--include=optional", "--ignore-scripts", "--prefer-offline"}
	if s.isMember() {
		args = append(args, "--workspace="+s.focus[len(s.Root.Dir)+1:], "--include-workspace-root")
	}
	// In an .npmrc, these older settings would count over --omit.
	if err := s.run(ctx, dir, []string{"npm_config_production=true", "npm_config_dev=false"}, append(args, common...)...); err != nil {
		return nil, err
	}
	// npm 10 writes no libc to a lockfile, and so installs the optional packages for both.
	dropped, kept, err := s.dropPackages(ctx, dir, func(folder string, manifest monorepo.Manifest) bool {
		return packages[folder].Optional && !accepts(manifest.Libc, s.Libc())
	})
	if err != nil || !s.runsScripts() {
		return dropped, err
	}
	var scripted []string
	for _, folder := range slices.Sorted(maps.Keys(kept)) {
		if hasInstallScript(filepath.Join(dir, folder), kept[folder]) {
			scripted = append(scripted, nameOf(folder))
		}
	}
	if len(scripted) == 0 {
		return dropped, nil
	}
	return dropped, s.run(ctx, dir, nil, slices.Concat([]string{"rebuild", "--ignore-scripts=false"}, scripted, common)...)
}
