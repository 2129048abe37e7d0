package schemas_test

import (
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
	"github.com/oc-runtime/oc/schemas"
)

// format is a schema beside the parser that it describes.
type format struct {
	source string
	goType reflect.Type
	load   func(dir string) error
	// file is what load reads in dir, and minimal is the least that it may hold.
	file, minimal string
	// needed takes the place of minimal for the paths that start with its key.
	needed map[string]string
	// starters matches the files of this format in examples/.
	starters string
	// good and bad map a path to YAML values that are put there in minimal.
	good, bad map[string][]string
}

func eachFormat(t *testing.T, test func(*testing.T, format)) {
	t.Run("runtime", func(t *testing.T) { test(t, runtimeFormat()) })
	t.Run("scenario", func(t *testing.T) { test(t, scenarioFormat()) })
}

func runtimeFormat() format {
	return format{
		source: schemas.Runtime, goType: reflect.TypeFor[project.Config](),
		load:     func(dir string) error { _, err := project.Load(dir); return err },
		file:     project.ConfigName,
		minimal:  `{name: a, version: 1.0.0, contract_version: "1", sdk: pi, command: [node]}`,
		starters: "*/runtime.yaml",
		good: map[string][]string{
			"name":                {"a.b_c--d", strings.Repeat("a", 63)},
			"version":             {"1.2.3-rc.1+build.05"},
			"command":             {"[serve, --port, 8080]"},
			"env":                 {"{PORT: 1, DEBUG: true, _a: b}"},
			"agent.max_turns":     {"1"},
			"gateway.allow_hosts": {`["*.example.com", "example.com:8443"]`},
			"image.allow.secrets": {`["test/**/*.pem"]`},
		},
		bad: map[string][]string{
			"name":                {"Reviewer", "a-", "a..b", strings.Repeat("a", 64)},
			"version":             {"v1.0.0", "1.0", "01.0.0", "1.0.0-01", "1.0.0-" + strings.Repeat("a", 128)},
			"command":             {"[]", "node server.js"},
			"env":                 {"{1A: b}", "{A: [b]}"},
			"agent.max_turns":     {"0", "1.5"},
			"agent.turn_seconds":  {"0"},
			"agent.token_limit":   {"0"},
			"gateway.allow_hosts": {`["https://example.com"]`},
			"image.allow.secrets": {"[/etc/key]"},
		},
	}
}

func scenarioFormat() format {
	return format{
		source: schemas.Scenario, goType: reflect.TypeFor[scenario.Scenario](),
		load:     func(dir string) error { _, err := scenario.Load(filepath.Join(dir, "s.yaml")); return err },
		file:     "s.yaml",
		minimal:  `{turns: [{input: hi, fault: {kind: crash}, model: [{}]}]}`,
		needed:   map[string]string{"turns.0.fault.then": `{turns: [{input: hi, fault: {kind: crash, at: start, then: {kind: crash, at: done}}}]}`},
		starters: "*/scenarios/*.yaml",
		good: map[string][]string{
			"turns.0.model.0":       {"{call: bash, args: {a: [1]}}", "{text: a, calls: [{call: ls}]}", "{error: 400}", "{error: 599, text: a}", "{hang: true}"},
			"turns.0.model.0.delay": {"200ms", "1m30s", "1.5s"},
			"turns.0.fault":         {"{kind: cancel}", "{kind: crash, after_tool: 0}", "{kind: cancel, at: 'tool:12:finished'}", "{kind: lose-box, at: done, then: {kind: cancel, at: start}}"},
			"turns.0.expect":        {"{max_processes: 0, sent: {once: a}}", "{says: 42, files: {count.txt: 1}}", "{max_tokens: 0, max_model_calls: 0}", "{files: {a: [b, {not: c}]}}"},
			"turns.0.expect.says":   {"[a, 1]", "{regex: a+}", "{not: [a, {regex: b}]}"},
			"turns.0.expect.sent":   {"{system: a, history: [b], model: {regex: c}, tools: [bash, {not: write}]}"},
			"turns.0.expect.calls":  {"[ls]", "[{tool: bash, args: {command: {not: rm}, timeout: 5}, exit_code: 0, result: [a]}]"},
			"turns.0.expect.never":  {"[{tool: write, args: {path: .env}}]"},
		},
		bad: map[string][]string{
			"turns":                 {"[]"},
			"turns.0.input":         {`""`},
			"turns.0.model.0":       {"{args: {a: 1}}", "{call: ls, calls: [{call: ls}]}", "{calls: [{}]}", "{error: 399}", "{error: 600}", "{error: 500, call: ls}"},
			"turns.0.model.0.delay": {"200", "soon", "-1s"},
			"turns.0.fault":         {"{after_tool: 1}", "{kind: crash, after_tool: -1}", "{kind: crash, at: start, after_tool: 1}", "{kind: crash, then: {kind: crash, at: done}}"},
			"turns.0.fault.at":      {`""`, "middle", "'tool:0:running'", "'tool:01:running'", "'tool:N:running'", "'model:1:running'", "'done:1'"},
			"turns.0.expect":        {"{max_tokens: -1}", "{max_model_calls: -1}", "{max_processes: -1}", "{sent: {prompt: a}}"},
			"turns.0.expect.says":   {"{}", "{regex: a, not: b}", "{text: a}", "[[a]]"},
			"turns.0.expect.calls":  {"ls", "[sh]", "[{}]", "[{tool: bash, exit_code: 256}]", "[{tool: read, args: {file: a}}]", "[{call: ls}]"},
		},
	}
}

func TestKeysAndTypesAreTheParsers(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		walk(f.schema(t), f.goType, "", func(path string, schema *jsonschema.Schema, goType reflect.Type) {
			if goType.Kind() == reflect.Struct {
				if diff := cmp.Diff(slices.Sorted(maps.Keys(yamlFields(goType))), slices.Sorted(maps.Keys(schema.Properties))); diff != "" {
					t.Errorf("keys at %q (-parser +schema):\n%s", path, diff)
				}
				f.expect(t, false, f.with(t, join(path, "unheard_of"), 1))
			}
			want := map[reflect.Kind]string{
				reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array",
				reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
			}[goType.Kind()]
			if goType.Name() == "Duration" {
				want = "string"
			}
			if schema.Enum == nil && schema.Type != want && !slices.Contains(schema.Types, want) {
				t.Errorf("%s is not of type %s", path, want)
			}
			if schema.Description == "" && !strings.HasSuffix(path, ".0") {
				t.Errorf("%s has no description", path)
			}
		})
	})
}

func TestChoicesAreTheParsers(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		walk(f.schema(t), f.goType, "", func(path string, schema *jsonschema.Schema, _ reflect.Type) {
			for _, choice := range schema.Enum {
				f.expect(t, true, f.with(t, path, choice))
			}
			stranger := f.with(t, path, "unheard-of")
			if schema.Enum != nil {
				f.expect(t, false, stranger)
			}
			// The parser lists its own choices when it refuses one.
			if choices, ok := strings.CutPrefix(problem.HintOf(f.parse(t, stranger)), "use one of: "); ok {
				f.expect(t, false, stranger)
				for choice := range strings.SplitSeq(choices, ", ") {
					f.expect(t, true, f.with(t, path, choice))
				}
			}
		})
	})
}

func TestVerdictsAreTheParsers(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		for valid, cases := range map[bool]map[string][]string{true: f.good, false: f.bad} {
			for path, values := range cases {
				for _, value := range values {
					f.expect(t, valid, f.with(t, path, decode(t, value)))
				}
			}
		}
		for key := range decode(t, f.minimal).(map[string]any) {
			document := decode(t, f.minimal).(map[string]any)
			delete(document, key)
			f.expect(t, false, document)
		}
		paths, _ := filepath.Glob(filepath.Join("../examples", f.starters))
		if len(paths) == 0 {
			t.Fatal("no starter has such a file")
		}
		for _, path := range paths {
			f.expect(t, true, decode(t, read(t, path)))
		}
	})
}

func TestEveryKeyIsInTheManual(t *testing.T) {
	f, page := runtimeFormat(), read(t, "../docs/configuration.md")
	walk(f.schema(t), f.goType, "", func(path string, _ *jsonschema.Schema, goType reflect.Type) {
		if goType.Kind() != reflect.Struct && !strings.HasSuffix(path, ".0") && !strings.Contains(page, "| `"+path+"` |") {
			t.Errorf("docs/configuration.md has no row for %s", path)
		}
	})
}

func TestEveryKeyOfAScenarioIsInTheManual(t *testing.T) {
	page := read(t, "../docs/scenarios.md")
	for _, key := range regexp.MustCompile(`"(\w+)": \{\s+"description"`).FindAllStringSubmatch(strings.Split(schemas.Scenario, `"definitions"`)[0], -1) {
		if key[1] != "items" && !regexp.MustCompile(`\b`+key[1]+`\b`).MatchString(page) {
			t.Errorf("docs/scenarios.md does not name %s", key[1])
		}
	}
}
