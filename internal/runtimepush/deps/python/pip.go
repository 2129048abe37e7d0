package python

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // for pipScript
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
)

//go:embed pip_for_target.py
var pipScript string

var (
	pipNoWheel = regexp.MustCompile(`No matching distribution found for (\S+)|(\S+\.whl) is not a supported wheel`)
	// pipHeldBack is how pip reports a constraint that no wheel meets.
	pipHeldBack = regexp.MustCompile(`The user requested \(constraint\) (\S+==\S+)`)
	revision    = regexp.MustCompile(`@[^@:]*$`)
)

// pipJob has the project's requirements as pip is to see them.
type pipJob struct {
	*Installer
	lines []line
	// held are the constraints that keep packages at their versions in .venv.
	held []string
}

func (i *Installer) readRequirements(name string) ([]line, error) {
	reader := requirementsReader{getenv: func(name string) string { return proc.Getenv(i.Environ, name) }}
	err := reader.read(name, false)
	return reader.lines, err
}

func (i *Installer) planPip() (_ plan, err error) {
	job := &pipJob{Installer: i}
	if job.lines, err = i.readRequirements(filepath.Join(i.Project.Dir, project.RequirementsName)); err != nil {
		return plan{}, problem.New(problem.Local, "image.dependencies is pip, and its requirements cannot be read: %w", err).
			Hint("list the project's packages in %s; for those of a pyproject.toml, its one line is `-e .`", project.RequirementsName)
	}
	result := plan{fetch: job.run, locals: map[string]origin{}, pins: map[string][]string{}, declared: i.developmentRequirements()}
	hashed := false
	for n := range job.lines {
		l := &job.lines[n]
		if d := i.builtFrom(l.requirement); d != nil {
			l.name = d.name
		} else if l.location != "" && !isWheel(l.location) && l.marker == "" && !l.constraint {
			return plan{}, i.notBuilt(cmp.Or(l.name, withoutLogin(l.location)))
		}
		if version := l.pin(); version != "" || l.location != "" {
			result.pins[l.name] = append(result.pins[l.name], version)
		}
		if !l.constraint {
			result.declared = append(result.declared, l.requirement)
		}
		hashed = hashed || strings.Contains(l.text, "--hash")
	}
	for _, d := range i.dev.sorted() {
		// With hashes pip insists on a pin for each package.
		if !hashed && d.direct.URL == "" && result.pins[d.name] == nil && !i.Project.Image.Allow.Dependencies.Match(d.name) {
			job.held = append(job.held, d.name+"=="+d.version)
		}
	}
	result.inputs = job.inputs()
	return result, nil
}

// developmentRequirements are in the files beside requirements.txt, such as requirements-dev.txt.
func (i *Installer) developmentRequirements() (declared []requirement) {
	for _, name := range glob(i.Project.Dir, "*requirements*.txt", "requirements/*.txt") {
		lines, _ := i.readRequirements(name) // they only spare a warning
		for _, l := range lines {
			if d := i.builtFrom(l.requirement); d != nil {
				l.name = d.name
			}
			if !l.constraint {
				declared = append(declared, l.requirement)
			}
		}
	}
	return declared
}

// builtFrom returns the package of .venv that was built from the path or URL of a requirement, or nil.
func (i *Installer) builtFrom(r requirement) *distribution {
	if r.location == "" || isWheel(r.location) {
		return nil
	}
	address, fragment, _ := strings.Cut(withoutLogin(r.location), "#")
	_, plain, _ := strings.Cut(address, "+")
	options, _ := url.ParseQuery(fragment) // what it can read is enough
	for _, d := range i.dev.sorted() {
		sameURL := slices.Contains([]string{address, plain, revision.ReplaceAllString(plain, "")}, withoutLogin(d.direct.URL)) &&
			options.Get("subdirectory") == d.direct.Subdirectory
		if d.direct.built() && (d.name == r.name || sameURL || d.direct.folder() == i.pathOf(r.location)) {
			return d
		}
	}
	return nil
}

// pathOf is where a requirement's location is, if it is on this machine.
func (i *Installer) pathOf(location string) string {
	if address, err := url.Parse(location); err == nil && address.Scheme == "file" {
		location = cmp.Or(address.Path, address.Opaque)
	}
	return fsutil.RealPath(from(i.Project.Dir, location))
}

func withoutLogin(location string) string {
	address, err := url.Parse(location)
	if err != nil || address.User == nil {
		return location
	}
	address.User = nil
	return address.String()
}

// inputs leaves out the project's own version, which its stand-in has.
func (j *pipJob) inputs() string {
	parts := []any{j.lines, j.held, pipScript}
	for _, d := range j.dev.sorted() {
		if d.direct.built() {
			parts = append(parts, d.name, fields(d.metadata, "Requires-Dist"))
		}
	}
	for _, l := range j.lines {
		var wheels []string
		if l.links != "" {
			wheels = glob(l.links, "*.whl")
		} else if isWheel(l.location) {
			wheels = []string{j.pathOf(l.location)}
		}
		for _, wheel := range wheels {
			if info, err := os.Stat(wheel); err == nil {
				parts = append(parts, wheel, info.Size(), info.ModTime())
			}
		}
	}
	for _, setting := range slices.Sorted(slices.Values(j.Environ)) {
		if strings.HasPrefix(setting, "PIP_") {
			parts = append(parts, setting)
		}
	}
	return fmt.Sprintln(parts...)
}

// stage writes pip's input, with a stand-in for each package that was built here.
func (j *pipJob) stage(staging string) error {
	redirect := func(text string, r requirement) (_, wheel string) {
		d := j.builtFrom(r)
		if d == nil {
			return text, ""
		}
		r.name, wheel = d.name, filepath.Join(staging, standIn{name: d.name, version: d.version}.filename())
		return r.at((&url.URL{Scheme: "file", Path: wheel}).String()), wheel
	}
	for _, d := range j.dev.sorted() {
		if !d.direct.built() {
			continue
		}
		wheel := standIn{name: d.name, version: d.version}
		for _, extra := range fields(d.metadata, "Provides-Extra") {
			wheel.requires += "Provides-Extra: " + extra + "\n"
		}
		for _, text := range fields(d.metadata, "Requires-Dist") {
			text, _ = redirect(text, parseRequirement(text))
			wheel.requires += "Requires-Dist: " + text + "\n"
		}
		if err := wheel.write(staging); err != nil {
			return err
		}
	}
	files := texts{"run.py": pipScript, "requirements.txt": "", "constraints.txt": strings.Join(j.held, "\n") + "\n"}
	for _, l := range j.lines {
		text, wheel := redirect(l.text, l.requirement)
		if content, err := os.ReadFile(wheel); err == nil && strings.Contains(l.text, "--hash") {
			text += fmt.Sprintf(" --hash=sha256:%x", sha256.Sum256(content))
		}
		files[map[bool]string{false: "requirements.txt", true: "constraints.txt"}[l.constraint]] += text + "\n"
	}
	return files.write(staging)
}

func (j *pipJob) run(ctx context.Context, staging string) ([]string, error) {
	if err := j.stage(staging); err != nil {
		return nil, err
	}
	python, target := "python3", filepath.Join(staging, "target")
	if j.dev != nil && j.dev.packages["pip"] != nil {
		python = filepath.Join(j.dev.dir, "bin", "python")
	}
	argv := []string{
		python, filepath.Join(staging, "run.py"), j.machine(), j.Python.Version, "install", "--target", target, "--only-binary=:all:",
		"--requirement", filepath.Join(staging, "requirements.txt"), "--constraint", filepath.Join(staging, "constraints.txt"),
		"--python-version", j.Python.Version, "--implementation=cp", "--abi=cp" + j.Python.Tag(),
		"--no-compile", "--no-user", "--no-input", "--no-color", "--disable-pip-version-check",
	}
	for _, platform := range j.platforms() {
		argv = append(argv, "--platform="+platform+"_"+j.machine())
	}
	output, err := j.Run(ctx, install.Command{
		Name: "pip install", Argv: argv, Dir: j.Project.Dir, Env: []string{"PIP_REQUIRE_VIRTUALENV=0", "PIP_QUIET=0", "PYTHONUTF8=1"}, Hint: "fix what pip reports",
	})
	// pip says the same of an index that it could not reach.
	if err == nil || strings.Contains(output, "Retrying") {
		return []string{target}, err
	}
	if match := pipNoWheel.FindStringSubmatch(output); match != nil {
		return nil, j.noWheel(match[1] + match[2])
	}
	if match := pipHeldBack.FindStringSubmatch(output); match != nil && slices.Contains(j.held, canonicalPin(match[1])) {
		return nil, problem.New(problem.Local, "%w that the requirements allow; that is the version in .venv", j.noWheel(match[1])).
			Hint("if .venv is behind the requirements, %s; otherwise %s", j.sync(), problem.HintOf(j.noWheel("")))
	}
	return nil, err
}

func canonicalPin(text string) string {
	r := parseRequirement(text)
	return r.name + "==" + r.pin()
}

// platforms are the tags that the base can run, the best first. pip infers none from another.
func (j *pipJob) platforms() (tags []string) {
	if j.Python.Musl {
		return []string{"musllinux_1_2", "musllinux_1_1", "linux"}
	}
	aliases := map[int]string{17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
	for level := j.venv.glibc(); level >= 5; level-- {
		if tags = append(tags, fmt.Sprint("manylinux_2_", level)); aliases[level] != "" {
			tags = append(tags, aliases[level])
		}
	}
	return append(tags, "linux")
}
