package validate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/expect"
	"github.com/oc-runtime/oc/internal/markdown"
	"github.com/oc-runtime/oc/internal/validate/explore"
)

// Annotations returns a GitHub Actions workflow command for each failure and warning, and for each of
// a scenario's misses. Files are named from root, which is the repository's folder.
func (r *Report) Annotations(root string) []string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	blocking, _ := r.Blocking()
	var commands []string
	for _, result := range r.Checks {
		severity := "warning"
		switch {
		case slices.Contains(blocking, result.ID):
			severity = "error"
		case !result.Breached():
			continue
		case result.Accepted:
			severity = "notice"
		}
		for _, miss := range result.parts() {
			properties, one := "title="+property.Replace(data.Replace(result.ID)), result
			if miss.File != "" {
				one.Misses = []expect.Miss{miss}
				properties = fmt.Sprintf("file=%s,line=%d,%s", property.Replace(data.Replace(fromRoot(root, miss.File))), miss.Line, properties)
			}
			commands = append(commands, fmt.Sprintf("::%s %s::%s", severity, properties, data.Replace(one.details())))
		}
	}
	return commands
}

func fromRoot(root, file string) string {
	if relative, err := filepath.Rel(fsutil.RealPath(root), fsutil.RealPath(file)); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

// Markdown returns the report as a step summary for GitHub Actions. Whatever
// is not oc's own text stands in code blocks.
func (r *Report) Markdown() string {
	verdict := "passed"
	if !r.OK {
		verdict = "failed"
	}
	blocks := []string{"### `oc runtime " + r.Command + "` " + verdict, markdown.CodeBlock("text", fmt.Sprintf("%s (%s): %s", r.Name, r.Subject, r.Summary()))}
	var all []string
	for _, result := range r.Checks {
		line := fmt.Sprintf("%s  %-6s  %s", result.Status, result.Level, result.ID)
		if result.Accepted {
			line += " (accepted)"
		}
		if result.Breached() {
			blocks = append(blocks, markdown.CodeBlock("text", line+"\n"+result.details()))
		} else if result.Status == Skip {
			line += ": " + result.Message
		}
		all = append(all, line)
	}
	if r.Deep != nil {
		blocks = append(blocks, markdown.CodeBlock("text", strings.Join(append(r.Deep.Grid(0, explore.Cell.Symbol, strings.Clone), r.Deep.Legend()), "\n")))
	}
	blocks = append(blocks, "<details><summary>All checks</summary>", markdown.CodeBlock("text", strings.Join(all, "\n")), "</details>")
	return strings.Join(blocks, "\n\n") + "\n\n"
}
