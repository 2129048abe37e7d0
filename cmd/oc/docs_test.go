package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/oc-runtime/oc/internal/cli"
	"github.com/oc-runtime/oc/internal/testkit"
)

// readFiles returns the repository's files that match, by their paths.
func readFiles(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	root := os.DirFS(testkit.Root(t))
	files := map[string]string{}
	for _, pattern := range patterns {
		names, _ := fs.Glob(root, pattern)
		if len(names) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, name := range names {
			content, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			files[name] = string(content)
		}
	}
	return files
}

func readAll(t *testing.T, patterns ...string) string {
	t.Helper()
	return strings.Join(slices.Collect(maps.Values(readFiles(t, patterns...))), "\n")
}

func TestEveryCommandAndFlagHasAStoryAndAPlaceInTheDocs(t *testing.T) {
	stories := readAll(t, "testdata/scripts/*/*.txtar", "testdata/scripts/*/*/*.txtar")
	docs := readAll(t, "docs/*.md", "docs/guides/*.md")
	for pending := []*cobra.Command{cli.Commands()}; len(pending) > 0; pending = pending[1:] {
		cmd := pending[0]
		pending = append(pending, cmd.Commands()...)
		invocation := `(?m)^[^#\n]*\b` + cmd.CommandPath() + `\b`
		if !regexp.MustCompile(invocation).MatchString(stories) {
			t.Errorf("no story runs %s", cmd.CommandPath())
		}
		if name := strings.TrimPrefix(cmd.CommandPath(), "oc runtime "); !strings.Contains(docs, "`"+name) {
			t.Errorf("the docs do not name %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			spelling := "--" + flag.Name + `([^\w-]|$)`
			if !regexp.MustCompile(spelling).MatchString(docs) {
				t.Errorf("the docs do not name --%s of %s", flag.Name, cmd.CommandPath())
			}
			if flag.Shorthand != "" {
				spelling += "|-" + flag.Shorthand + " "
			}
			if !regexp.MustCompile(invocation + ".* (" + spelling + ")").MatchString(stories) {
				t.Errorf("no story passes --%s to %s", flag.Name, cmd.CommandPath())
			}
		})
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	root := os.DirFS(testkit.Root(t))
	pages := readFiles(t, "README.md", "docs/*.md", "docs/guides/*.md", "examples/*/README.md")
	link := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target := name
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if _, err := fs.Stat(root, target); err != nil || match[2] != "" && !slices.Contains(anchors(pages[target]), match[2]) {
				t.Errorf("%s links to %s%s", name, match[1], match[2])
			}
		}
		if strings.HasPrefix(name, "docs/") && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) []string {
	var found []string
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(match[1]), "")
		found = append(found, "#"+strings.ReplaceAll(plain, " ", "-"))
	}
	return found
}

func TestReadme(t *testing.T) { runStories(t, "readme", imageStoryCommands(t)) }

// TestReadmeCommandsAreRun keeps the README's commands in step with what runs them.
func TestReadmeCommandsAreRun(t *testing.T) {
	ran := strings.NewReplacer("-C $REPO ", "", "$WORK/", "", "$REGISTRY", "ghcr.io", "run_tests 1 -race ./... ||", "go test ./...\n").
		Replace(readAll(t, "testdata/scripts/readme/*.txtar", ".ci/run"))
	commands := regexp.MustCompile(`(?m)^(?:\$ )?((?:go|oc|cd) [^#\n]*?) *(?:#.*)?$`).FindAllStringSubmatch(readAll(t, "README.md"), -1)
	if len(commands) < 3 {
		t.Fatalf("found only %q in the README", commands)
	}
	for _, match := range commands {
		if !regexp.MustCompile(`(?m)(^| )` + regexp.QuoteMeta(match[1]) + `($| >)`).MatchString(ran) {
			t.Errorf("nothing runs the README's `%s`", match[1])
		}
	}
}
