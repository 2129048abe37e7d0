package schemas_test

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

func (f format) schema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(f.source), &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func (f format) parse(t *testing.T, document any) error {
	t.Helper()
	text, err := yaml.Marshal(document)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{f.file: string(text), "greeting/style.txt": ""}) // the starters' workspace
	return f.load(dir)
}

// expect requires one verdict of both the schema and the parser.
func (f format) expect(t *testing.T, valid bool, document any) {
	t.Helper()
	schema, err := f.schema(t).Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	for judge, err := range map[string]error{"schema": schema.Validate(document), "parser": f.parse(t, document)} {
		if (err == nil) != valid {
			t.Errorf("%v: want valid=%t, but the %s's error is %v", document, valid, judge, err)
		}
	}
}

// with returns the minimal document with a value at a dotted path, in which 0 is a list's only item.
func (f format) with(t *testing.T, path string, value any) any {
	t.Helper()
	for prefix, document := range f.needed {
		if strings.HasPrefix(path, prefix) {
			return put(decode(t, document), path, value)
		}
	}
	return put(decode(t, f.minimal), path, value)
}

func put(node any, path string, value any) any {
	key, rest, _ := strings.Cut(path, ".")
	switch key {
	case "":
		return value
	case "0":
		list, _ := node.([]any)
		return []any{put(append(list, nil)[0], rest, value)}
	}
	mapping, ok := node.(map[string]any)
	if !ok {
		mapping = map[string]any{}
	}
	mapping[key] = put(mapping[key], rest, value)
	return mapping
}

// walk visits every place that a schema and a Go type have in common.
func walk(schema *jsonschema.Schema, goType reflect.Type, path string, visit func(string, *jsonschema.Schema, reflect.Type)) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if goType.Implements(reflect.TypeFor[yamlfile.Either]()) {
		return // it has several forms, which the format's good and bad values try
	}
	visit(path, schema, goType)
	if goType.Kind() == reflect.Slice {
		walk(schema.Items, goType.Elem(), join(path, "0"), visit)
	} else if goType.Kind() == reflect.Struct {
		for key, field := range yamlFields(goType) {
			if property, ok := schema.Properties[key]; ok {
				walk(property, field, join(path, key), visit)
			}
		}
	}
}

func yamlFields(goType reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range goType.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields[key] = field.Type
		}
	}
	return fields
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func decode(t *testing.T, text string) (document any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
