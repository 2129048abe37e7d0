package project_test

import (
	"path"
	"strings"
	"testing"

	"github.com/moby/patternmatcher"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func loadIgnore(t *testing.T, files map[string]string) (*project.Ignore, error) {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, files)
	return (&project.Project{Dir: dir}).LoadIgnore()
}

func TestIgnoreSelectsFiles(t *testing.T) {
	for name, test := range map[string]struct {
		files         map[string]string
		kept, leftOut []string
	}{
		"defaults": {
			kept:    []string{".", "src/env.js", ".gitignore", "a.env"},
			leftOut: []string{".git", ".git/config", ".env", "api/.env.local", "api/.npmrc"},
		},
		"patterns start at the root": {
			files: map[string]string{".ocignore": "*.log\n/tmp/\n**/*.map\n"},
			kept:  []string{"logs/a.log", "src/tmp"}, leftOut: []string{"a.log", "tmp/a/b", "dist/a/b.js.map"},
		},
		"the last line wins": {
			files: map[string]string{".ocignore": "*.md\n!README*.md\nREADME-secret.md\n"},
			kept:  []string{"README.md"}, leftOut: []string{"NOTES.md", "README-secret.md"},
		},
		"a later line on a folder brings back a file in it": {
			files: map[string]string{".ocignore": "dist/a.js\n!dist\n"}, kept: []string{"dist/a.js"},
		},
		"a later line on a folder leaves out a file in it": {
			files: map[string]string{".ocignore": "*\n!**/*.json\nprivate\n"},
			kept:  []string{"src/a.json"}, leftOut: []string{"private/keys.json"},
		},
		"a name that starts with the mark": {
			files: map[string]string{".ocignore": "*\n!a\n!!a\n"}, kept: []string{"a", "!a"}, leftOut: []string{"!b"},
		},
		"a default is lifted only by name": {
			files: map[string]string{".ocignore": "*\n!dist\n!.env.example\n"},
			kept:  []string{"dist/a.js", ".env.example"}, leftOut: []string{"dist/.env", ".env", "src/a.ts"},
		},
		"saved on Windows": {
			files: map[string]string{".ocignore": "\uFEFFa\r\n# b\r\nc \r\n"},
			kept:  []string{"b", "# b"}, leftOut: []string{"a", "c"},
		},
		"dockerignore": {files: map[string]string{".dockerignore": "a"}, kept: []string{"b"}, leftOut: []string{"a"}},
		"ocignore replaces dockerignore": {
			files: map[string]string{".dockerignore": "a", ".ocignore": "b"}, kept: []string{"a"}, leftOut: []string{"b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ignore, err := loadIgnore(t, test.files)
			if err != nil {
				t.Fatal(err)
			}
			for _, name := range test.kept {
				if ignore.Excludes(name) {
					t.Errorf("%s is left out", name)
				}
			}
			for _, name := range test.leftOut {
				if !ignore.Excludes(name) {
					t.Errorf("%s is kept", name)
				}
			}
		})
	}
}

func TestIgnoreRefusesBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"ok\n[abc\n":                 `.ocignore: "[abc" is not a valid pattern`,
		"!\n":                        `"!" is not a valid pattern`,
		strings.Repeat("a\n", 1<<20): "larger than the limit",
	} {
		_, err := loadIgnore(t, map[string]string{".ocignore": content})
		if err == nil || !strings.Contains(err.Error(), want) || problem.HintOf(err) == "" {
			t.Errorf("got %v, want %q and a hint", err, want)
		}
	}
}

func TestIgnoreAgreesWithDockerAndSkipsNothingWanted(t *testing.T) {
	join := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3), func(parts []string) string { return strings.Join(parts, "/") })
	}
	dir := t.TempDir()
	testkit.Property(t, func(r *rapid.T) {
		lines := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) string {
			return rapid.SampledFrom([]string{"", "!"}).Draw(r, "mark") + join("a", "b", "*", "**", "a*", "?").Draw(r, "pattern")
		}), 0, 4).Draw(r, "lines")
		name := join("a", "b", "ab").Draw(r, "name")
		testkit.WriteFiles(t, dir, map[string]string{".ocignore": strings.Join(lines, "\n")})
		ignore, err := (&project.Project{Dir: dir}).LoadIgnore()
		if err != nil {
			r.Fatal(err)
		}
		want, _ := patternmatcher.MatchesOrParentMatches(name, lines)
		if got := ignore.Excludes(name); got != want {
			r.Fatalf("excluded: %v, but by Docker's rules: %v", got, want)
		}
		for folder := path.Dir(name); folder != "." && !want; folder = path.Dir(folder) {
			if ignore.Skips(folder) {
				r.Fatalf("%s is skipped, but holds %s", folder, name)
			}
		}
	})
}
