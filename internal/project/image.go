package project

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/patternmatcher"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// AppDir is where the project's files are in its image.
const AppDir = "/app"

// UserID is the user and the group that a brain runs as in its image. It is the
// first ordinary user of most distributions, and `node` in Node's images.
const UserID = 1000

// Scratch is the base that holds nothing.
const Scratch = "scratch"

// Image says how the project becomes an OCI image, and where that goes.
type Image struct {
	Base         string       `yaml:"base"`
	Repository   string       `yaml:"repository"`
	Platforms    []string     `yaml:"platforms"`
	Dependencies Dependencies `yaml:"dependencies"`
	// Source is the address of the project's source, by which GHCR links a package to its repository.
	Source string `yaml:"source"`
	// Context is the folder that becomes /app, from the project's.
	Context string `yaml:"context"`
	// InstallScripts says whether npm packages' install scripts run. If it is
	// not written they do not, and a build warns of any that there are.
	InstallScripts *bool `yaml:"install_scripts"`
	Allow          Allow `yaml:"allow"`
}

// Allow overrides the guards of a build.
type Allow struct {
	Symlinks Patterns `yaml:"symlinks"`
	Binaries Patterns `yaml:"binaries"`
	Secrets  Patterns `yaml:"secrets"`
	// Dependencies are names of packages, where the others are paths.
	Dependencies Patterns `yaml:"dependencies"`
	Entrypoint   bool     `yaml:"entrypoint"`
	Loader       bool     `yaml:"loader"`
}

// Patterns select a project's files as the lines of an ignore file do.
type Patterns []string

// Match reports whether a path, or a folder above it, is selected.
func (p Patterns) Match(name string) bool {
	matched, _ := patternmatcher.MatchesOrParentMatches(name, p) // Load has checked them
	return matched
}

// BaseImage returns image.base, or the default that suits the command.
func (p *Project) BaseImage() (string, error) {
	program := p.Command[0]
	switch {
	case p.Image.Base != "":
		return p.Image.Base, nil
	case p.Image.Dependencies.IsPython():
		return PythonBase(p.Dir, p.Root()), nil
	case slices.Contains([]string{"node", "npm", "npx"}, program):
		return "node:22-slim", nil
	case strings.Contains(program, "/") && !strings.HasPrefix(program, "/"):
		return Scratch, nil
	}
	return "", problem.New(problem.Local, "%s has no image.base, and there is no default for the command %q", ConfigName, program).
		Hint("name an image that has %s, as in `image: {base: python:3-slim}`; for Python, image.dependencies set to uv or pip brings one", program)
}

// ParsePlatforms turns names such as linux/arm64 into targets, sorted and without repeats.
func ParsePlatforms(names []string) ([]Target, error) {
	var targets []Target
	for _, name := range names {
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "linux/amd64":
			targets = append(targets, Target{"linux", "amd64"})
		case "linux/arm64", "linux/arm64/v8":
			targets = append(targets, Target{"linux", "arm64"})
		default:
			return nil, problem.New(problem.Local, "cannot build for the platform %.80q", name).Hint("use linux/amd64, linux/arm64 or both")
		}
	}
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Compare(a.Arch, b.Arch) })
	return slices.Compact(targets), nil
}

func (i *Image) fillDefaults() {
	if i.Repository == "" {
		i.Repository = "local"
	}
	if len(i.Platforms) == 0 {
		i.Platforms = []string{"linux/amd64"}
	}
}

func (i *Image) check(file *yamlfile.File) error {
	if _, err := ParsePlatforms(i.Platforms); err != nil {
		return file.Errorf("image.platforms", "%w", err)
	}
	if source, err := url.Parse(i.Source); i.Source != "" && (err != nil || !strings.HasPrefix(source.Scheme, "http") || source.Host == "" || source.User != nil) {
		return file.Errorf("image.source", "image.source is not a plain web address").Hint("write it as https://github.com/acme/reviewer, with no user or token")
	}
	if i.Dependencies != "" {
		err := yamlfile.OneOf(file, "image.dependencies", &i.Dependencies,
			DependenciesNPM, DependenciesPNPM, DependenciesYarn, DependenciesUV, DependenciesPip, DependenciesNone)
		if err != nil {
			return err
		}
	}
	return cmp.Or(
		i.Allow.Dependencies.check(file, "image.allow.dependencies"),
		i.Allow.Symlinks.check(file, "image.allow.symlinks"),
		i.Allow.Binaries.check(file, "image.allow.binaries"),
		i.Allow.Secrets.check(file, "image.allow.secrets"),
	)
}

func (p Patterns) check(file *yamlfile.File, key string) error {
	if err := checkBulk(p); err != nil {
		return file.Errorf(key, "%s %w", key, err)
	}
	for i, pattern := range p {
		if !validPattern(pattern) || strings.HasPrefix(pattern, "/") {
			return file.Errorf(key+"."+strconv.Itoa(i), "%q is not a valid pattern", pattern).
				Hint("write a path from the project's folder, such as test/key.pem or \"test/**/*.pem\"")
		}
	}
	return nil
}
