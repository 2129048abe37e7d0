package node

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/textfile"
)

// stage lists what the package manager reads. That is none of the project's code, so that an edit installs nothing.
func (s *site) stage(ctx context.Context, in *inputs) error {
	// They read only UTF-8, and npm takes any other lockfile for a missing one.
	in.set(filepath.Join(s.Root.Dir, s.lockName), input{content: []byte(s.lockText)})
	for _, local := range append([]monorepo.Package{s.Root}, s.Members...) {
		if err := s.stageManifest(ctx, in, local.Dir); err != nil {
			return err
		}
	}
	for _, name := range s.settings {
		if err := s.stageSettings(ctx, in, filepath.Join(s.Root.Dir, name)); err != nil {
			return err
		}
	}
	for _, use := range s.uses {
		if _, inside := s.Project.InContext(use.Dir); !inside {
			return s.Outside(use.As, s.fromProject(use.Dir))
		}
		if err := s.stageLocal(ctx, in, use); err != nil {
			return err
		}
	}
	return s.adapt(ctx, s, in)
}

func (s *site) fromProject(name string) string {
	relative, _ := filepath.Rel(s.Project.Dir, name) // both are absolute
	return relative
}

func (s *site) stageLocal(ctx context.Context, in *inputs, use monorepo.Use) error {
	if err := s.stageManifest(ctx, in, use.Dir); err != nil || !s.copies || !use.ByFile {
		return err
	}
	return stageWhole(ctx, in, use.Dir)
}

// stageWhole is for a package that is copied. Like any part of the project, it goes without its .env.
func stageWhole(ctx context.Context, in *inputs, dir string) error {
	files, err := tree.List(ctx, dir, "node_modules", ".git")
	for _, file := range files {
		if inner := strings.TrimPrefix(file.Source(), dir); file.Mode.IsRegular() && !project.LeftOutByDefault(inner) {
			in.set(file.Source(), input{mode: file.Mode & 0o100})
		}
	}
	return err
}

// stageManifest leaves out the package's scripts. They have run in the project, where its
// sources are, and what they did to the dependencies is found by comparing.
func (s *site) stageManifest(ctx context.Context, in *inputs, dir string) error {
	name := filepath.Join(dir, monorepo.ManifestName)
	_, inside := s.Project.InContext(dir)
	if known, staged := in.get(name); staged && !known.byName || !inside {
		return nil
	}
	text, err := textfile.ReadLoose(name, monorepo.MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		in.set(filepath.Join(dir, ".keep"), input{content: []byte{}}) // a link must lead somewhere
		return nil
	} else if err != nil {
		return err
	}
	var manifest map[string]any
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		return problem.New(problem.Local, "%s is not valid JSON: %w", s.fromProject(name), err).Hint("correct it")
	}
	in.set(name, input{content: []byte(text)})
	if manifest["scripts"] != nil {
		editManifest(in, dir, func(fields map[string]json.RawMessage) { delete(fields, "scripts") })
	}
	// A package manager links to a program only if it exists.
	for _, program := range monorepo.Strings(manifest["bin"]) {
		in.add(filepath.Join(dir, program), true)
	}
	for _, section := range []string{"dependencies", "optionalDependencies", "devDependencies", "overrides", "resolutions", "pnpm"} {
		if err := s.stageNamed(ctx, in, dir, monorepo.Strings(manifest[section]), !strings.HasSuffix(section, "ependencies")); err != nil {
			return err
		}
	}
	return nil
}

// editManifest changes a staged package.json. Below the top, it keeps the order of keys, which "exports" goes by.
func editManifest(in *inputs, dir string, edit func(fields map[string]json.RawMessage)) {
	name, fields := filepath.Join(dir, monorepo.ManifestName), map[string]json.RawMessage{}
	file, staged := in.get(name)
	if staged && file.content == nil {
		return // it is that of a package that is copied whole
	}
	_ = json.Unmarshal(file.content, &fields) // it has been parsed before, or is absent
	edit(fields)
	file.content, _ = json.Marshal(fields) // its parts are valid
	in.set(name, file)
}

var settingWords = regexp.MustCompile(`[^\s="']+`)

func (s *site) stageSettings(ctx context.Context, in *inputs, name string) error {
	text, err := textfile.ReadLoose(name, monorepo.MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	in.add(name, false)
	var settings map[string]any
	if yaml.Unmarshal([]byte(text), &settings) != nil {
		return s.stageNamed(ctx, in, s.Root.Dir, settingWords.FindAllString(text, -1), false)
	}
	return s.stageNamed(ctx, in, s.Root.Dir, monorepo.Strings(settings), true)
}

// editSettings sets keys of a YAML file beside the lockfile.
func (s *site) editSettings(in *inputs, name string, changes map[string]any) error {
	settings := map[string]any{}
	text, err := textfile.ReadLoose(filepath.Join(s.Root.Dir, name), monorepo.MaxFileBytes)
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &settings)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return problem.New(problem.Local, "cannot read %s: %w", name, err).Hint("correct it")
	}
	maps.Copy(changes, without(settings, slices.Collect(maps.Keys(changes))...))
	content, err := yaml.Marshal(changes)
	in.set(filepath.Join(s.Root.Dir, name), input{content: content})
	return err
}

func without[V any](all map[string]V, keys ...string) map[string]V {
	maps.DeleteFunc(all, func(key string, _ V) bool { return slices.Contains(keys, key) })
	return all
}

// addressParts splits an address such as patch:a@file:a.tgz#~/.yarn/patches/a.patch::version=1.
var addressParts = regexp.MustCompile(`(?:^|@)(?:file|link|portal):|#(?:optional!)?|&|::`)

// stageNamed takes every tarball, patch, plugin or other file that a value names. An override may put a local package anywhere, so that is taken for used.
func (s *site) stageNamed(ctx context.Context, in *inputs, dir string, values []string, overrides bool) error {
	for _, value := range values {
		if use, local := s.Resolve(dir, "", value); local && strings.Contains(value, ":") {
			if overrides && !s.wants(use.Dir) {
				use.As = use.Name
				s.uses = slices.Concat(s.uses, []monorepo.Use{use}, s.Uses(use.Dir))
			}
			if err := s.stageManifest(ctx, in, use.Dir); err != nil {
				return err
			}
			continue
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		for _, part := range addressParts.Split(value, -1) {
			name := filepath.Join(dir, part)
			if rest, fromRoot := strings.CutPrefix(part, "~/"); fromRoot {
				name = filepath.Join(s.Root.Dir, rest)
			}
			in.add(name, false)
			if _, inside := s.Project.InContext(name); !inside && s.wants(dir) && s.needsAddress(dir, value) {
				if _, err := os.Stat(name); err == nil {
					return s.Outside(filepath.Base(name), s.fromProject(name))
				}
			}
		}
	}
	return nil
}

func (s *site) needsAddress(dir, address string) bool {
	manifest, _ := monorepo.ReadManifest(dir) // with none, it needs nothing
	return slices.Contains(slices.Collect(maps.Values(manifest.Production())), address)
}
