package scan

import (
	"regexp"
	"strings"
)

var (
	pythonNotCode = regexp.MustCompile(`#.*|(?s:""".*?"""|'''.*?''')|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	// pythonStatement matches an import, or the start of a block.
	pythonStatement = regexp.MustCompile(`(?m)^([ \t]*)(?:from +(\.*[\w.]*) +)?import +(\([^)]*|[^;\n]*)|^([ \t]*)(if|elif|else|try|except|def|async|class)\b`)
)

// PythonImport is a module, with any leading dots. It may instead be a name in the module above it, which only the files can tell.
type PythonImport struct {
	Import
	// Guarded says that it is under an if or a try.
	Guarded bool
}

// PythonImports finds them by their shape, without parsing.
func PythonImports(code string) (imports []PythonImport) {
	code = pythonNotCode.ReplaceAllString(strings.TrimPrefix(code, "\uFEFF"), "")
	// guard is the indent of the outermost if or try that is still open, or -1.
	guard := -1
	for _, match := range pythonStatement.FindAllStringSubmatch(code, -1) {
		indent, from, names, keyword := len(match[1]+match[4]), match[2], match[3], match[5]
		if indent <= guard {
			guard = -1
		}
		if guard < 0 && keyword != "" && keyword != "def" && keyword != "async" && keyword != "class" {
			guard = indent
		}
		if from != "" && !strings.HasSuffix(from, ".") {
			from += "."
		}
		for item := range strings.SplitSeq(strings.TrimPrefix(names, "("), ",") {
			if words := strings.Fields(item); len(words) > 0 {
				imports = append(imports, PythonImport{Import{Specifier: from + words[0], Static: indent == 0}, guard >= 0})
			}
		}
	}
	return imports
}
