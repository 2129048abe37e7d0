package doctor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
)

// toolchain is a language or a package manager.
type toolchain struct {
	id, title      string
	versionCommand []string
	// oldest is what all that it is for can run on. Outside a project, one that is for no starter is not looked at.
	oldest, starters, download string
	// programs are the words by which a project's commands use it.
	programs []string
}

func toolchains() []toolchain {
	return []toolchain{
		{"node", "Node.js", []string{"node", "--version"}, "22.19", "the TypeScript starters", "https://nodejs.org", []string{"node", "npm", "npx"}},
		{"go", "Go", []string{"go", "version"}, "1.24", "the Go starter", "https://go.dev/dl", []string{"go"}},
		{"uv", "uv", []string{"uv", "--version"}, "0.9", "the Python starter", "https://docs.astral.sh/uv", []string{"uv"}},
		{"pnpm", "pnpm", []string{"pnpm", "--version"}, "9.0", "", "https://pnpm.io/installation", []string{"pnpm"}},
		{"yarn", "Yarn", []string{"yarn", "--version"}, "1.22", "", "https://yarnpkg.com", []string{"yarn"}},
		{"pip", "pip", []string{"python3", "-m", "pip", "--version"}, "23.0", "", "https://pip.pypa.io", nil},
	}
}

const versionTimeout = 15 * time.Second

var versionPattern = regexp.MustCompile(`[0-9]+\.[0-9]+(\.[0-9]+)?`)

func examinePrograms(ctx context.Context, p *project.Project, environ []string) (findings []Finding) {
	if p == nil {
		for _, t := range toolchains() {
			if t.starters != "" {
				findings = append(findings, t.examine(ctx, ".", nil, Note, environ))
			}
		}
		return findings
	}
	words := append(strings.FieldsFunc(p.Setup+" "+p.Build, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) }), p.Command[0])
	manager := string(p.Image.Dependencies)
	var covered []string
	for _, t := range toolchains() {
		used := slices.DeleteFunc(slices.Clone(t.programs), func(name string) bool { return !slices.Contains(words, name) })
		absent := Fail
		// Only an image needs the package manager then.
		if len(used) == 0 {
			absent = Warn
		}
		if slices.Contains(t.programs, manager) {
			used = append(used, manager)
		}
		if len(used) > 0 || t.id == manager {
			findings, covered = append(findings, t.examine(ctx, p.Dir, used, absent, environ)), append(covered, used...)
		}
	}
	// A command with a slash may not exist until the project is built.
	if !slices.Contains(covered, p.Command[0]) && !strings.Contains(p.Command[0], "/") {
		findings = append(findings, examineCommand(p, environ))
	}
	return append(findings, examineScript(p)...)
}

// examine is told which of the toolchain's programs the project uses, and how much their absence matters.
func (t toolchain) examine(ctx context.Context, dir string, used []string, absent Status, environ []string) Finding {
	install, old := fmt.Sprintf("install %s %s or later, from %s", t.title, t.oldest, t.download), Warn
	if absent == Note {
		old, install = Note, "for "+t.starters+", "+install
	}
	for _, name := range append(t.versionCommand[:1:1], used...) {
		if _, err := findProgram(name, dir, environ, install); err != nil {
			return judge(t.id, "", err, absent)
		}
	}
	version, err := t.version(ctx, dir, environ)
	switch {
	case err != nil:
		return Finding{ID: t.id, Status: absent, Message: fmt.Sprintf("`%s` failed: %v", strings.Join(t.versionCommand, " "), err), Hint: install}
	case version.LessThan(semver.MustParse(t.oldest)):
		return Finding{ID: t.id, Status: old, Message: fmt.Sprintf("%s %s may be too old for %s", t.title, version, cmp.Or(t.starters, "oc")), Hint: install}
	}
	return Finding{ID: t.id, Status: Pass, Message: fmt.Sprintf("%s %s", t.title, version)}
}

// version asks in the project's folder, by which version managers choose.
func (t toolchain) version(ctx context.Context, dir string, environ []string) (*semver.Version, error) {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	var output proc.Tail
	// Go would otherwise download the toolchain that a go.mod asks for.
	env := slices.Concat(environ, []string{"GOTOOLCHAIN=local"})
	if err := proc.Run(ctx, proc.Spec{Argv: t.versionCommand, Dir: dir, Env: env, Stdout: &output}); err != nil {
		return nil, err
	}
	return semver.NewVersion(versionPattern.FindString(strings.Join(output.Lines(1), "")))
}

func findProgram(name, dir string, environ []string, fix string) (string, error) {
	path, err := proc.LookPath(name, dir, environ)
	if err != nil {
		return "", problem.New(problem.Local, "%s is not on PATH", name).Hint("%s", fix)
	}
	return path, nil
}
