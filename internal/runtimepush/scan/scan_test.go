package scan

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbinary"
)

// Keys are put together here, so that no scanner takes this file for a leak.
var (
	filler       = strings.Repeat("Ab3", 16)
	anthropicKey = "sk-" + "ant-api03-" + filler
	pemStart     = "-----BEGIN RSA " + "PRIVATE KEY-----"
)

func TestFindSecret(t *testing.T) {
	for text, want := range map[string]string{
		"KEY=" + anthropicKey:                  "an Anthropic API key",
		`"sk-proj-` + filler + `"`:             "an OpenAI API key",
		"sk-" + filler + "\r\n":                "an OpenAI API key",
		"sk-or-v1-" + strings.Repeat("a1", 32): "an OpenRouter API key",
		"AIzaSy" + filler[:33]:                 "a Google API key",
		"ghp_" + filler[:36]:                   "a GitHub token",
		pemStart + "\r\n" + filler:             "a private key",
		`{"key":"` + pemStart + `\n` + filler:  "a private key",
		pemStart + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\n" + filler: "a private key",

		"export ANTHROPIC_API_KEY=sk-ant-...":          "",
		"osb_sealed_" + filler:                         "",
		"a-task-with-a-rather-long-name-in-kebab-case": "",
		`if (pem.startsWith("` + pemStart + `")) {`:    "",
		"-----BEGIN PUBLIC KEY-----\n" + filler:        "",
	} {
		if got, _ := FindSecret("", []byte(text)); got.Kind != want {
			t.Errorf("%q: got %q, want %q", text, got.Kind, want)
		}
	}
}

func TestASecretIsFoundWhereverWindowsEnd(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		lines := rapid.IntRange(0, 4*secretOverlap).Draw(r, "lines")
		text := strings.Repeat("x\n", lines) + anthropicKey + strings.Repeat(" ", rapid.IntRange(0, 2*secretOverlap).Draw(r, "rest"))
		secret, found, err := findSecret("a", strings.NewReader(text), make([]byte, 2*secretOverlap))
		if !found || secret.Line != lines+1 || err != nil {
			r.Fatalf("got %+v, %v, %v", secret, found, err)
		}
	})
}

func TestReadBinary(t *testing.T) {
	for content, want := range map[string]string{
		testbinary.Linux("arm64", ""):                     "linux/arm64",
		testbinary.Linux("arm64", "")[:20]:                "linux/arm64",
		testbinary.Linux("amd64", testbinary.GlibcLoader): "linux/amd64 (glibc)",
		testbinary.Linux("amd64", testbinary.MuslLoader):  "linux/amd64 (musl)",
		testbinary.Darwin():                               "darwin",
		"\xca\xfe\xba\xbe\x00\x00\x00\x02" + filler:       "darwin",
		testbinary.Windows():                              "windows",
		"\xca\xfe\xba\xbe\x00\x00\x00\x41" + filler:       "",
		"MZ is how this text starts" + filler:             "",
		"\x7fELF":                                         "",
	} {
		if got, _ := ReadBinary("", strings.NewReader(content)); got.String() != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestReadBinarySurvivesDamage(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		content := []byte(testbinary.Linux("amd64", testbinary.GlibcLoader))
		for at, value := range rapid.MapOf(rapid.IntRange(elfIdentityLength, len(content)-1), rapid.Byte()).Draw(r, "damage") {
			content[at] = value
		}
		if got, _ := ReadBinary("", strings.NewReader(string(content))); got.Arch != "amd64" {
			r.Fatalf("got %+v", got)
		}
	})
}

func TestForeign(t *testing.T) {
	target, mac := Platform{"linux", "amd64", Glibc}, Platform{OS: "darwin"}
	spare, stranded := Foreign([]Binary{
		{Path: "node_modules/both/linux.node", Platform: target},
		{Path: "node_modules/both/other.node", Platform: mac},
		{Path: "node_modules/@x/cli-linux-x64/cli", Platform: Platform{OS: "linux", Arch: "amd64"}},
		{Path: "node_modules/@x/cli-linux-x64-musl/cli", Platform: Platform{"linux", "amd64", Musl}},
		{Path: "node_modules/both/node_modules/inner/a.node", Platform: mac},
		{Path: "bin/tool", Platform: target},
		{Path: "bin/tool-darwin-arm64", Platform: mac},
		{Path: "bin/helper", Platform: Platform{OS: "linux", Arch: "arm64"}},
	}, target)
	var got [2][]string
	for i, binaries := range [][]Binary{spare, stranded} {
		for _, binary := range binaries {
			got[i] = append(got[i], binary.Path)
		}
	}
	want := [2][]string{
		{"node_modules/both/other.node", "node_modules/@x/cli-linux-x64-musl/cli", "bin/tool-darwin-arm64"},
		{"node_modules/both/node_modules/inner/a.node", "bin/helper"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"config.js":                                  "\n" + anthropicKey,
		"node_modules/@s/a/package.json":             "\uFEFF" + `{"name":"@s/a","version":"1.0.0","license":"MIT"}`,
		"node_modules/@s/a/test/package.json":        `{"name":"a-fixture"}`,
		"node_modules/@s/a/test/key.pem":             pemStart + "\n" + filler,
		"node_modules/old/package.json":              `{"name":"old","license":{"type":"MIT"},"version":"0.1.0"}`,
		"site-packages/Py_Yaml-6.dist-info/METADATA": "Name: Py_Yaml\nVersion: 6\n\nText",
	})
	listed, err := tree.Walk(t.Context(), dir, tree.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := Files(t.Context(), listed.Entries)
	want := Findings{
		Secrets:  []Secret{{"config.js", 2, "an Anthropic API key"}},
		Packages: []Package{{"npm", "@s/a", "1.0.0", "MIT"}, {"npm", "old", "0.1.0", ""}, {"pypi", "py-yaml", "6", ""}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestGoModulesAreReadFromAProgram(t *testing.T) {
	self, err := os.Open(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	if modules := goModules(self); !slices.ContainsFunc(modules, func(p Package) bool { return p.Name == "stdlib" && p.Version != "" }) {
		t.Errorf("got %v", modules)
	}
}
