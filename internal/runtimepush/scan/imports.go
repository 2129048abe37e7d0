package scan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Import is a module that JavaScript or TypeScript code names.
type Import struct {
	Specifier string
	// Static says that the file cannot load without it, as opposed to a call that may be guarded or never made.
	Static bool
}

const quotedModule = `["']([^"'\s\\$]{1,300})["']`

var (
	// Each starts with fixed text, which lets regexp skip through a large bundle.
	importCalls = []*regexp.Regexp{regexp.MustCompile(`require\(\s*` + quotedModule + `\s*\)`), regexp.MustCompile(`import\(\s*` + quotedModule + `\s*[,)]`)}
	statements  = []*regexp.Regexp{
		regexp.MustCompile(`import\s*(?:([\w$\s{},*]+?)from\s*)?` + quotedModule),
		regexp.MustCompile(`export\s*((?:type\s*)?[{*][\w$\s},]*?)from\s*` + quotedModule),
	}
)

// Imports finds them by their shape, without parsing. It passes over comments that start a line, and imports of types.
func Imports(code []byte) (imports []Import) {
	code = bytes.TrimPrefix(code, []byte("\uFEFF"))
	for _, pattern := range slices.Concat(statements, importCalls) {
		for _, at := range pattern.FindAllSubmatchIndex(code, -1) {
			const lookBack = 200
			before := code[max(0, at[0]-lookBack):at[0]]
			before = before[bytes.LastIndexByte(before, '\n')+1:]
			lead, isStatement := string(bytes.TrimSpace(before)), pattern.NumSubexp() == 2
			if strings.HasPrefix(lead, "//") || strings.HasPrefix(lead, "*") || strings.HasPrefix(lead, "/*") || strings.Contains(lead, " // ") ||
				isStatement && (at[2] >= 0 && bytes.HasPrefix(code[at[2]:], []byte("type ")) || lead != "" && !strings.HasSuffix(lead, ";") && !strings.HasSuffix(lead, "}")) {
				continue
			}
			imports = append(imports, Import{Specifier: string(code[at[len(at)-2]:at[len(at)-1]]), Static: isStatement && len(before) == 0})
		}
	}
	return imports
}

// PackageName is that of the package that a specifier is in. It is empty for a path, an alias, a URL and a module of Node's own.
func PackageName(specifier string) string {
	name, rest, _ := strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") {
		second, _, _ := strings.Cut(rest, "/")
		return name + "/" + second
	}
	if name == "" || strings.ContainsAny(name[:1], ".#") || strings.Contains(name, ":") || slices.Contains(nodeModules, name) {
		return ""
	}
	return name
}

var nodeModules = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
	events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder
	sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib`)
