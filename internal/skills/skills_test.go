package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

const review = "---\nname: review\ndescription: Review a diff.\n---\nRead it twice.\n"

func load(t *testing.T, files map[string]string) (*Bundle, error) {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, files)
	return Load(dir, "skills")
}

func TestAnErrorNamesTheFileAndLine(t *testing.T) {
	for manifest, want := range map[string]string{
		"# Review\n":               ":1: the file does not start with front matter",
		"\n" + review:              ":1: the file does not start with front matter",
		"":                         ":1: the file does not start with front matter",
		"---\nname: review\n":      ":1: the front matter that starts here has no end",
		"---\n---\n":               ":1: the front matter has no name",
		"---\nname: review\n---\n": ":1: the front matter has no description",
		"---\n- review\n---\n":     ":2: ",
		"---\nname: review\ndescription: >\n  Review.\nargument-hint: [file] [mode]\nlicense: MIT\n---\n": " is not valid YAML: at or after line 5",
		"---\nname: Review\n---\n":                                                   `:2: "Review" cannot name a skill`,
		"---\nname: re--view\n---\n":                                                 `:2: "re--view" cannot name a skill`,
		"---\nlicense: MIT\nname: ship\n---":                                         `:3: the name "ship" is not that of its folder, "review"`,
		"---\nname: review\ndescription: ' '\n---\n":                                 ":3: description is empty",
		"---\nname: review\ndescription: [a, b]\n---\n":                              ":3: description",
		"---\nname: review\ndescription: Use when: asked\n---\n":                     " is not valid YAML: line 3",
		"---\nname: " + strings.Repeat("a", 65) + "\n---\n":                          ":2: ",
		"---\nname: review\ndescription: " + strings.Repeat("é", 1025) + "\n---\n":   ":3: the description has 1025 characters",
		"---\nname: review\ndescription: Review a diff.\n---\nRead the caf\xe9 menu": ":5: the byte 0xE9 is not UTF-8",
	} {
		_, err := load(t, map[string]string{"review/SKILL.md": manifest})
		if err == nil || !strings.HasPrefix(err.Error(), "skills/review/SKILL.md"+want) || problem.HintOf(err) == "" {
			t.Errorf("%.70q: got %v, want %s and a hint", manifest, err, want)
		}
	}
}

func TestWhatIsNoBundleIsRefused(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"skills/SKILL.md is not in a skill's folder":  {"SKILL.md": review},
		"skills/review.md is not in a skill's folder": {"review.md": review},
		"rename skill.md to SKILL.md":                 {"review/skill.md": review},
		"skills/team has no SKILL.md":                 {"team/review/SKILL.md": review},
		"skills/review/logo.png:1: a NUL byte":        {"review/SKILL.md": review, "review/logo.png": "PNG\x00"},
	} {
		if _, err := load(t, files); err == nil || !strings.Contains(err.Error()+problem.HintOf(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for name, create := range map[string]func(string) error{
		"link": func(path string) error { return os.Symlink("SKILL.md", path) },
		"pipe": func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		dir := t.TempDir()
		testkit.WriteFiles(t, dir, map[string]string{"review/SKILL.md": review})
		if err := create(filepath.Join(dir, "review", name)); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir, "skills"); err == nil || !strings.HasPrefix(err.Error(), "skills/review/"+name+" is a link or a special file") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheLimitsAreExact(t *testing.T) {
	files := map[string]string{"review/SKILL.md": review, "review/z": strings.Repeat("x", MaxBytes-len(review))}
	for i := len(files); i < MaxFiles; i++ {
		files[fmt.Sprint("review/note", i)] = ""
	}
	// None of these is a part of a skill.
	for _, name := range []string{"README.md", ".git/config", "review/.DS_Store", "review/SKILL.md~", "review/__pycache__/a.pyc"} {
		files[name] = "\x00"
	}
	if bundle, err := load(t, files); err != nil || len(bundle.Files) != MaxFiles {
		t.Errorf("at both limits: %v", err)
	}
	files["review/note2"] = "x"
	if _, err := load(t, files); err == nil || !strings.HasPrefix(err.Error(), "skills/review/z takes the skills past the platform's limit of 256 KiB") {
		t.Errorf("one byte more: %v", err)
	}
	files["review/note2"], files["review/zz"] = "", ""
	if _, err := load(t, files); err == nil || !strings.HasPrefix(err.Error(), "skills/review/zz is file 65") {
		t.Errorf("one file more: %v", err)
	}
}

func TestAManifestIsReadAsPeopleSaveIt(t *testing.T) {
	const manifest = "---\nname: 2024\nallowed-tools: [Read]\ndisable-model-invocation: \"true\"\ndescription: >\n  Close the\n  year.\n---\nText\n---\nMore\n"
	for how, saved := range testkit.AsSaved(manifest) {
		bundle, err := load(t, map[string]string{"2024/SKILL.md": saved})
		if strings.HasPrefix(how, "UTF-16") {
			if !strings.Contains(problem.HintOf(err), "save it as UTF-8") {
				t.Errorf("%s, which the platform does not take: %v", how, err)
			}
		} else if err != nil || bundle.Files[0].Text != saved || bundle.Skills()[0].Description != "Close the year.\n" {
			t.Errorf("%s: %+v, %v", how, bundle, err)
		}
	}
}

func TestABundleIsStoredWhole(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		file := File{Path: rapid.String().Draw(t, "path"), Text: rapid.String().Draw(t, "text"), Executable: rapid.Bool().Draw(t, "executable")}
		bundle, other := &Bundle{Files: []File{file}}, &Bundle{Files: []File{file}}
		other.Files[0].Executable = !file.Executable
		if back, err := Decode(bundle.Encode()); err != nil || !reflect.DeepEqual(back, bundle) || back.Digest() == other.Digest() {
			t.Fatalf("got %+v, %v", back, err)
		}
	})
	if _, err := Decode([]byte(`{"format":2,"files":{}}`)); problem.HintOf(err) != "upgrade oc" {
		t.Errorf("a later format: %v", err)
	}
}
