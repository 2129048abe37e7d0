package scan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Import is a module that code names.
type Import struct {
	Specifier string
	// Static says that the file cannot load without it, as opposed to one that may be guarded or never reached.
	Static bool
	// Required says that it is by require, for which a package may export another file.
	Required bool
}

const quotedModule = `["']([^"'\s\\$]{1,300})["']`

var (
	// Each starts with fixed text, which lets regexp skip through a large bundle.
	requireCall = regexp.MustCompile(`require\(\s*` + quotedModule + `\s*\)`)
	importCall  = regexp.MustCompile(`import\(\s*` + quotedModule + `\s*[,)]`)
	statements  = []*regexp.Regexp{
		regexp.MustCompile(`import\s*(?:([\w$\s{},*]+?)from\s*)?` + quotedModule),
		regexp.MustCompile(`export\s*((?:type\s*)?[{*][\w$\s},]*?)from\s*` + quotedModule),
	}

	// These match what comes before one on its line.
	inComment      = regexp.MustCompile(`^\s*(//|/?\*)|\s//\s`)
	atStatement    = regexp.MustCompile(`(^|[;}])\s*$`)
	atTopOfProgram = regexp.MustCompile(`^((const|let|var) [\w$\s{},:]+= *(__import\w+\()?)?$`)
)

// Imports finds them by their shape, without parsing. It passes over comments that start a line, and imports of types.
func Imports(code []byte) (imports []Import) {
	code = bytes.TrimPrefix(code, []byte("\uFEFF"))
	for _, pattern := range append([]*regexp.Regexp{requireCall, importCall}, statements...) {
		for _, at := range pattern.FindAllSubmatchIndex(code, -1) {
			const lookBack = 200
			before := code[max(0, at[0]-lookBack):at[0]]
			before = before[bytes.LastIndexByte(before, '\n')+1:]
			found := Import{Specifier: string(code[at[len(at)-2]:at[len(at)-1]]), Required: pattern == requireCall}
			found.Static = pattern != importCall && atTopOfProgram.Match(before)
			isStatement := slices.Contains(statements, pattern)
			ofTypes := isStatement && at[2] >= 0 && bytes.HasPrefix(code[at[2]:], []byte("type "))
			if !inComment.Match(before) && !ofTypes && (!isStatement || atStatement.Match(before)) {
				imports = append(imports, found)
			}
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
