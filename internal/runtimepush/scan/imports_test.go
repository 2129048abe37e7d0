package scan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestImportsAreFoundAmongOtherCode(t *testing.T) {
	static := []string{`import "M";`, `import a from 'M'`, "import a, {\n  b as c,\n} from \"M\"", `import * as a from "M" with {type: "json"}`, `export * from "M"`, `export{a}from"M"`,
		`const { a } = require("M")`, `var a_1 = __importDefault(require("M"));`}
	optional := []string{`  const a = require("M")`, `const a = () => require("M")`, `if (a) await import('M')`, `a();import{b}from"M"`, `try { require( "M" ) } catch {}`}
	none := []string{`// import "M"`, ` * require("M")`, `a() // or require("M")`, `import type { A } from "M"`, `export type { A } from "M"`,
		`require(M)`, "import(`M/${a}`)", `say('import a from "M"')`, `export const from = "M"`, `require.resolve("M")`}
	testkit.Property(t, func(t *rapid.T) {
		var lines []string
		var want []scan.Import
		for _, form := range rapid.SliceOf(rapid.SampledFrom(slices.Concat(static, optional, none))).Draw(t, "forms") {
			module := rapid.StringMatching(`(\./|@a/)?[a-z]{1,5}(/b\.js)?`).Draw(t, "module")
			if lines = append(lines, strings.Replace(form, "M", module, 1)); !slices.Contains(none, form) {
				want = append(want, scan.Import{Specifier: module, Static: slices.Contains(static, form), Required: strings.Contains(form, "require")})
			}
		}
		code := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "mark") + strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		got := scan.Imports([]byte(code))
		if len(got) != len(want) || slices.ContainsFunc(want, func(one scan.Import) bool { return !slices.Contains(got, one) }) {
			t.Fatalf("got %v, want %v, in:\n%s", got, want, code)
		}
	})
}

func TestPackageName(t *testing.T) {
	for specifier, want := range map[string]string{"a/b.js": "a", "@a/b/c": "@a/b", "./a": "", "/a": "", "#a": "", "node:test": "", "fs/promises": ""} {
		if got := scan.PackageName(specifier); got != want {
			t.Errorf("%s: got %q, want %q", specifier, got, want)
		}
	}
}

func TestPythonImportsKnowWhereTheyStand(t *testing.T) {
	forms := map[string][]scan.PythonImport{
		"import a.b as c, d":                          {{Import: scan.Import{Specifier: "a.b", Static: true}}, {Import: scan.Import{Specifier: "d", Static: true}}},
		"from .. import (\n    a,  # import b\n)":     {{Import: scan.Import{Specifier: "..a", Static: true}}},
		"def f():\n    from a import b":               {{Import: scan.Import{Specifier: "a.b"}}},
		"try:\n    import a\nexcept E:\n    a = 1":    {{Import: scan.Import{Specifier: "a"}, Guarded: true}},
		"if TYPE_CHECKING:\n    from .a import b":     {{Import: scan.Import{Specifier: ".a.b"}, Guarded: true}},
		"text = \"\"\"\nimport a\n\"\"\"\n# import b": nil,
	}
	testkit.Property(t, func(t *rapid.T) {
		chosen := rapid.SliceOf(rapid.SampledFrom(slices.Sorted(maps.Keys(forms)))).Draw(t, "forms")
		var want []scan.PythonImport
		for _, form := range chosen {
			want = append(want, forms[form]...)
		}
		code := strings.ReplaceAll(strings.Join(chosen, "\n"), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		if got := scan.PythonImports(code); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v, in:\n%s", got, want, code)
		}
	})
}
