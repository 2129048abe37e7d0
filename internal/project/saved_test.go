package project

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || problem.HintOf(err) == "" {
		t.Errorf("got %.300v, want %q and a hint", err, want)
	}
}

func TestConfigSlipsAreNamedAndShown(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ old, written, want string }{
		{"agent:", "agent:\n\tmodel: x", ":8: this line has a tab for indentation\n  8 | <tab>model: x"},
		{"    Be", "\tBe", ":10: this line has a tab for indentation"},
		{"name: ", "name:\u00a0", ":1: this line has a no-break space (U+00A0)\n  1 | name:<U+00A0>reviewer"},
		{"sdk: ", "sdk:\u00a0", ":4: this line has a no-break space"},
		{"sdk: ", "sdk\u00a0: ", ":4: this line has a no-break space"},
		{"sdk: ", "\u200bsdk: ", ":4: this line has a zero-width space"},
		{"  system_prompt", "\u00a0\u00a0system_prompt", ":8: this line has a no-break space"},
		{"DEBUG: ", "DEBUG:\u00a0", ":6: env cannot hold the variable"},
		{"claude", "claude\u200b", "it has a zero-width space (U+200B); delete that character\n  4 | sdk: claude<U+200B>"},
		{`"1"`, "“1”", "it has curly quotes"},
		{`"8"`, "“8”", `:5: command.1 cannot be "“8”": it has curly quotes`},
		{`, "8"`, ",\u00a08", "it has a no-break space"},
		{"name:", "```yaml\nname:", ":1: this line has a Markdown code fence\n  1 | ```yaml"},
		{"name:", "Here is the file:\n\n```\nname:", ":3: this line has a Markdown code fence"},
		{"brief.\n", "brief.\n```\n", ":11: this line has a Markdown code fence"},
		{"sdk: ", "sdk：", ":4: this line has a full-width colon"},
		{"sdk: ", "sdk:", ":4: this line has no space after the colon"},
		{` [node, "8"]`, "\n  – node", ":6: this line has a dash or a bullet"},
		{"claude", "\x1b[1mclaude", ":4: this line has a control character\n  4 | sdk: <U+001B>[1mclaude"},
		{"Run", "R\xe9n", ":9: the byte 0xE9 is not UTF-8"},
		// What is inside a text is no slip, and must not be blamed.
		{"brief.\n", "brief.\n    ```\n    \tgo\u00a0test\nsetup: a: b\n", "line 13: mapping values are not allowed in this context\n  13 | setup: a: b"},
	} {
		_, err := loadConfigText(t, dir, strings.Replace(cleanConfig, c.old, c.written, 1))
		wantProblem(t, err, c.want)
	}
}

func TestChoicesMayBeInAnyCase(t *testing.T) {
	const choices = "sdk: Codex\nagent: {tools: [Bash], reasoning_effort: HIGH}\nhands: {filesystem: Read-Only}\nimage: {dependencies: NPM}\n"
	dir, start := t.TempDir(), "name: a\nversion: 1.0.0\ncontract_version: 1\ncommand: [a]\n"
	want, wantErr := loadConfigText(t, dir, start+strings.ToLower(choices))
	got, err := loadConfigText(t, dir, start+choices)
	if err := errors.Join(wantErr, err); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v: %v", got, want, err)
	}
}

func TestIgnoreFileAsPeopleSaveIt(t *testing.T) {
	p := &Project{Dir: t.TempDir()}
	files := testkit.AsSaved("# notes\nprivé\n*.log\n")
	files["a comment in Latin-1"] = "# caf\xe9\n # th\xe9\nprivé\n*.log"
	files["two files joined"] = "\uFEFF*.log\r\n\uFEFFprivé\r\n"
	files["joined by DOS's copy"] = "*.log\r\nprivé\x1a"
	files["a long comment"] = "#" + strings.Repeat("x", 70_000) + "\nprivé\n*.log"
	files["the rules for macOS"] = "Icon[\r]\nIcon\r\r\nprivé\n*.log"
	for how, content := range files {
		testkit.WriteFiles(t, p.Dir, map[string]string{IgnoreName: content})
		if ignore, err := p.LoadIgnore(); err != nil || !ignore.Excludes("privé/a") || !ignore.Excludes("a.log") || ignore.Excludes("a") {
			t.Errorf("%s is misread: %v", how, err)
		}
	}
	for content, want := range map[string]string{
		"a\npriv\xe9\n":                         ":2: the byte 0xE9 is not UTF-8",
		"a\n" + strings.Repeat("b", 70_000):     "line 2 is too long",
		"a\x00\n\x00":                           ":1: a NUL byte",
		strings.Repeat("a\n", maxPatterns+1):    "more than 10000 patterns",
		strings.Repeat("**/*.extension\n", 5e3): "or 64 KB of",
		strings.Repeat("a", maxPatternBytes+1):  "more than 1024 bytes",
	} {
		testkit.WriteFiles(t, p.Dir, map[string]string{IgnoreName: content})
		_, err := p.LoadIgnore()
		wantProblem(t, err, want)
	}
}

func TestAFileThatCannotBeReadIsNotTakenForAnother(t *testing.T) {
	p := &Project{Dir: t.TempDir()}
	if err := errors.Join(os.Symlink("gone", filepath.Join(p.Dir, IgnoreName)), os.Mkdir(filepath.Join(p.Dir, LockName), 0o700)); err != nil {
		t.Fatal(err)
	}
	_, err := p.LoadIgnore()
	wantProblem(t, err, "cannot read .ocignore")
	_, err = p.ReadLock()
	wantProblem(t, err, "cannot read the base image's pin")
}

func TestAllowPatternsAndLabelsAreBounded(t *testing.T) {
	for list, want := range map[string]string{`"a\0"`: "not a valid pattern", strings.Repeat("a,", maxPatterns+1): "more than 10000 patterns"} {
		_, err := loadConfigText(t, t.TempDir(), cleanConfig+"image: {allow: {secrets: ["+list+"]}}")
		wantProblem(t, err, want)
	}
	_, err := FromLabels(map[string]string{LabelFormat: "1", LabelConfig: `{"command":[` + strings.Repeat(`"",`, 200_000) + `""]}`})
	wantProblem(t, err, "more than 100000 keys and list items")
}
