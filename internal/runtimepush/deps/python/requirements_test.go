package python

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/testkit"
)

func readSaved(dir string) ([]line, error) {
	reader := requirementsReader{getenv: func(string) string { return "value" }}
	err := reader.read(filepath.Join(dir, "requirements.txt"), false)
	return reader.lines, err
}

func differences(want, got requirement) string {
	return cmp.Diff(want, got, cmp.AllowUnexported(requirement{}), cmpopts.EquateEmpty())
}

func TestLocations(t *testing.T) {
	for text, want := range map[string]requirement{
		"-e .":                              {location: "."},
		"-e lib[a]":                         {location: "lib", extras: []string{"a"}},
		"--editable='my lib'":               {location: "my lib"},
		`./lib[a,B] ; os_name=="posix"`:     {location: "./lib", extras: []string{"a", "b"}, marker: `os_name=="posix"`},
		"My_Dep-1-py3-none-any.whl":         {name: "my-dep", location: "My_Dep-1-py3-none-any.whl"},
		"git+ssh://git@host/a.git@v1#egg=a": {name: "a", location: "git+ssh://git@host/a.git@v1#egg=a"},
		"a @ https://host/${X};b.zip ; c":   {name: "a", location: "https://host/value;b.zip", marker: "c"},
		"--index-url=https://host":          {},
	} {
		dir := t.TempDir()
		testkit.WriteFiles(t, dir, map[string]string{"requirements.txt": text})
		lines, err := readSaved(dir)
		if err != nil || len(lines) != 1 || lines[0].text != text {
			t.Fatalf("%s: got %v, %v", text, lines, err)
		}
		if diff := differences(want, lines[0].requirement); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

func TestFileThatIncludesItself(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"requirements.txt": "-r a/b.txt", "a/b.txt": "-c../requirements.txt"})
	if _, err := readSaved(dir); err == nil || !strings.Contains(err.Error(), "includes itself") {
		t.Errorf("got %v", err)
	}
}

func TestRequirementIsReadHoweverItIsWritten(t *testing.T) {
	dir := t.TempDir()
	testkit.Property(t, func(r *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(r, "choice") }
		gap := func() string { return pick("", " ", "\t", " \\\n  ") }
		name := rapid.StringMatching(`[A-Za-z][a-z0-9]{0,4}([-_.][A-Z0-9]{1,4})?`).Draw(r, "name")
		version, marker := pick("1", "2.0.post1", "1!2+cpu"), pick("", `os_name == "posix"`)
		text, want := name+gap(), requirement{name: canonical(name), specifier: pick("==", "== ", "===", ">=0,==") + version, marker: marker}
		if pick("", "extras") != "" {
			text, want.extras = text+"[One_a,"+gap()+"two]"+gap(), []string{"one-a", "two"}
		}
		if text += want.specifier; marker != "" {
			text += gap() + ";" + gap() + marker
		}
		text = pick("", "# note \\\n", "\n") + text + pick("", " \\\n  --hash=sha256:00") + pick("", "  # -r other") + "\n"
		for form, saved := range testkit.AsSaved(text) {
			testkit.WriteFiles(t, dir, map[string]string{"requirements.txt": saved})
			lines, err := readSaved(dir)
			if err != nil || len(lines) != 1 || lines[0].pin() != version || differences(want, lines[0].requirement) != "" {
				r.Fatalf("%q as %s: got %+v, %v", text, form, lines, err)
			}
		}
	})
}

func TestAnyLineIsSurvived(t *testing.T) {
	pieces := []string{"a", "-e", "-f", "-", " ", "[", "]", "@", ";", "://", "#egg=", ".whl", "==", "'", "${A}", "\xff"}
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		reader := requirementsReader{getenv: func(string) string { return "" }}
		if err := reader.add(line{text: text}, "/nowhere"); err != nil {
			t.Fatal(err)
		}
	})
}
