package content_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/oc-runtime/oc/internal/compare/content"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestWhatIsListed(t *testing.T) {
	for name, c := range map[string]struct {
		both, a, b files
		want       []string
	}{
		"files": {
			both: files{"same": "1"},
			a:    files{"edit": "1", "gone": "", "link": "-> same", "run": "1", "swap": "1", "grown": "1", "filled/": "", "old/": ""},
			b:    files{"edit": "2", "new/file": "", "link": "-> edit", "run": "+x 1", "swap": "-> same", "grown/file": "1", "filled/file": ""},
			want: []string{
				"changed edit content", "added filled/file", "removed gone", "removed grown", "added grown/file",
				"changed link link", "added new/file", "removed old", "changed run mode", "changed swap type",
			},
		},
		"a large file that is named as the layer on the base is": {
			a: files{"home": large(), "node_modules/loose": "1"}, b: files{"home": large() + "!", "node_modules/loose": "2"},
			want: []string{"changed home content", "changed node_modules/loose content"},
		},
		"packages that share a layer": {
			both: npm("same", "1", ""),
			a:    npm("@s/bump", "1", "old").with(npm("gone", "1", ""), npm("patch", "1", "old")),
			b:    npm("@s/bump", "2", "new").with(npm("new", "", ""), npm("patch", "1", "new")),
			want: []string{
				"changed npm @s/bump 1>2 in node_modules/@s/bump, 2 files", "removed npm gone 1> in node_modules/gone, 2 files",
				"added npm new >unknown in node_modules/new, 2 files", "patched npm patch 1>1 in node_modules/patch, 1 files",
			},
		},
		"a package that only gains a file": {
			both: npm("x", "1", ""), b: files{"node_modules/x/extra.js": ""},
			want: []string{"patched npm x 1>1 in node_modules/x, 1 files"},
		},
		"a bump beside other copies, one in a shared layer": {
			both: npm("y/node_modules/x", "1", large()).with(npm("z/node_modules/x", "2", "")),
			a:    npm("x", "1", ""), b: npm("x", "2", ""),
			want: []string{"changed npm x 1>2 in node_modules/x, 1 files"},
		},
		"a bump that pushes the old version down": {
			a: npm("x", "1", ""), b: npm("x", "2", "").with(npm("y/node_modules/x", "1", "")),
			want: []string{"changed npm x 1>2 in node_modules/x, 1 files", "added npm x >1 in node_modules/y/node_modules/x, 2 files"},
		},
		"a hoisted package": {
			a: npm("y/node_modules/x", "2", "").with(npm("a/node_modules/x", "1", "")), b: npm("x", "2", ""),
			want: []string{"removed npm x 1> in node_modules/a/node_modules/x, 2 files", "moved npm x 2>2 in node_modules/x, 0 files"},
		},
		"bookkeeping along with a package": {
			b:    npm("x", "1", "").with(files{"node_modules/.package-lock.json": "", "node_modules/.bin/x": "-> ../x/index.js", "node_modules/.prisma/client.js": ""}),
			want: []string{"added npm x >1 in node_modules/x, 2 files", "added node_modules/.prisma/client.js"},
		},
		"bookkeeping alone": {
			b: files{"node_modules/.package-lock.json": ""}, want: []string{"added node_modules/.package-lock.json"},
		},
		"Python packages in one namespace": {
			both: pypi("same", "1", "ns/same.py", ""),
			a:    pypi("Py_YAML", "1", "ns/yaml.py", "old").with(pypi("patch", "1", "patch.py", "old")),
			b:    pypi("Py_YAML", "2", "ns/yaml.py", "new").with(pypi("patch", "1", "patch.py", "new"), files{"site-packages/ns/__pycache__/yaml.cpython-312.pyc": ""}),
			want: []string{
				"patched pypi patch 1>1 in site-packages/patch-1.dist-info, 1 files",
				"changed pypi py-yaml 1>2 in site-packages/Py_YAML-2.dist-info, 3 files",
			},
		},
		"Python code whose dist-info is in a shared layer": {
			a: pypi("big", "1", "big/a.py", large()), b: pypi("big", "1", "big/a.py", large()+"!"),
			want: []string{"changed site-packages/big/a.py content"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			changes := compare(t, build(t, files{}.with(c.both, c.a)), build(t, files{}.with(c.both, c.b)))
			equal(t, c.want, lines(changes))
			if changes.Empty() || changes.Inexact || changes.Base != nil {
				t.Errorf("got %+v", changes)
			}
		})
	}
}

func TestFilesThatAreDealtToOtherLayersAreNoChange(t *testing.T) {
	source := files{}
	for i := range 20 {
		source[fmt.Sprint("file", i)] = strings.Repeat("x", 10<<10)
	}
	a, b := build(t, source), build(t, source.with(files{"more": strings.Repeat("x", 200<<10)}))
	if len(digests(t, a)) == len(digests(t, b)) {
		t.Fatal("the files stayed in their layer")
	}
	equal(t, []string{"added more"}, lines(compare(t, a, b)))
}

func TestGoModules(t *testing.T) {
	requiring := func(version string) v1.Image {
		dir := t.TempDir()
		testkit.WriteFiles(t, dir, files{
			"go.mod":     "module brain\nrequire example.com/dep " + version + "\nreplace example.com/dep => ./dep",
			"main.go":    `package main; import _ "example.com/dep"; func main() {}`,
			"dep/go.mod": "module example.com/dep",
			"dep/dep.go": "package dep",
		})
		compile := exec.CommandContext(t.Context(), "go", "build", "-o", "brain")
		compile.Dir, compile.Env = dir, append(testkit.Environ(t, t.TempDir()), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0")
		if output, err := compile.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		program, err := os.ReadFile(filepath.Join(dir, "brain"))
		must(t, err)
		return build(t, files{"brain": "+x " + string(program)})
	}
	equal(t, []string{"changed golang example.com/dep v1.0.0>v1.1.0 in brain, 0 files", "changed brain content"},
		lines(compare(t, requiring("v1.0.0"), requiring("v1.1.0"))))
}

func TestSettings(t *testing.T) {
	a := build(t, manifest("env: {GONE: '', MODE: a}\nagent: {max_turns: 3}"))
	b := build(t, files{"runtime.yaml": `{name: demo, version: 2.0.0, contract_version: "1", sdk: claude, command: [./brain, -v],
  env: {MODE: b}, agent: {max_turns: 4}, gateway: {allow_hosts: [example.com]}}`})
	config, err := b.ConfigFile()
	must(t, err)
	config.Architecture, config.Config.User, config.Config.Labels["team"] = "arm64", "0", "x"
	b, err = mutate.ConfigFile(b, config)
	must(t, err)
	changes := compare(t, a, b)
	equal(t, []content.Setting{
		{Key: "agent.max_turns", A: json.Number("3"), B: json.Number("4")},
		{Key: "command", A: []string{"./brain"}, B: []string{"./brain", "-v"}},
		{Key: "env.GONE", A: ""},
		{Key: "env.MODE", A: "a", B: "b"},
		{Key: "gateway.allow_hosts", B: []any{"example.com"}},
		{Key: "labels.team", B: "x"},
		{Key: "platform", A: "linux/amd64", B: "linux/arm64"},
		{Key: "user", A: "1000:1000", B: "0"},
		{Key: "version", A: "1.0.0", B: "2.0.0"},
	}, changes.Settings)
	equal(t, false, changes.Empty())
}

func TestTheSameImageGivesEmptyLists(t *testing.T) {
	changes := compare(t, build(t, nil), build(t, nil))
	equal(t, true, changes.Empty())
	document, err := json.Marshal(changes)
	must(t, err)
	equal(t, fmt.Sprintf(`{"base":null,"size":{"a":%d,"b":%[1]d},"packages":[],"files":[],"settings":[],`+
		`"left_out":{"packages":0,"files":0,"settings":0},"inexact":false}`, changes.Size.A), string(document))
}

func TestALongListIsCut(t *testing.T) {
	source := files{}
	for i := range content.MaxListed + 2 {
		source[fmt.Sprintf("%04d", i)] = ""
	}
	changes := compare(t, build(t, nil), build(t, source))
	equal(t, content.LeftOut{Files: 2}, changes.LeftOut)
	if len(changes.Files) != content.MaxListed || !slices.IsSorted(lines(changes)) {
		t.Errorf("got %q", lines(changes))
	}
}

func TestLayersOfAnotherBuilderAreReadButInexact(t *testing.T) {
	a := build(t, files{"old": ""})
	b, err := mutate.AppendLayers(a, emptyFiles(t, "./app/.wh.old", "etc/motd"))
	must(t, err)
	changes := compare(t, a, b)
	equal(t, []string{"added /etc/motd", "removed old"}, lines(changes))
	equal(t, true, changes.Inexact)
	equal(t, []string{"removed /etc/motd", "added old"}, lines(compare(t, b, a)))
}
