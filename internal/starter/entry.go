package starter

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

// entry picks the file that starts the brain, and says if it is unsure. stated is
// the file that package.json starts, if any. With nothing to go on, it returns "".
func (g *guess) entry(code *sources, stated, sought string) string {
	const port = contract.EnvBrainPort
	own := reach(code.imported, code.module(stated))
	others := slices.DeleteFunc(slices.Clone(code.readers), func(module string) bool { return stated != "" && own[module] })
	candidates := code.listeners(others)
	switch {
	case len(others) < len(code.readers):
		if code.rank(code.fileOf(stated)) < 0 && !slices.Contains(code.readers, code.module(stated)) {
			// An adapter may share its settings with the server.
			candidates = append(code.usualOf(code.listeners(code.readers)), candidates...)
		}
		candidates = slices.DeleteFunc(slices.Compact(candidates), func(file string) bool { return own[code.module(file)] })
		return g.first(append([]string{stated}, candidates...))
	case code.partial:
		g.doubt("command", "the project is too big to search all of it for what reads %s", port)
	case len(candidates) == 0 && (stated != "" || len(code.usualOf(code.programs)) > 0):
		g.doubt("command", "found nothing that reads %s and can be started; the brain must listen on that port", port)
	case stated != "" && code.fileOf(stated) == "":
		g.doubt("command", "cannot tell what %q is made from; it must run the code that reads %s, as %s does", stated, port, some(candidates))
	case stated != "":
		g.doubt("command", "package.json starts %q, which does not read %s, so this starts %q, which does", stated, port, candidates[0])
		return g.first(candidates)
	}
	if stated != "" {
		return stated
	}
	if len(candidates) == 0 {
		candidates = code.usualOf(code.programs)
	}
	if len(candidates) == 0 {
		g.doubt("command", "found no %s; write the command that starts the brain", sought)
		return ""
	}
	return g.first(candidates)
}

func (g *guess) first(candidates []string) string {
	if len(candidates) > 1 {
		g.doubt("command", "any of %s could be the brain, and this starts the first", some(candidates))
	}
	return candidates[0]
}

// some keeps a doubt to a line.
func some(files []string) string {
	const most = 5
	if len(files) > most {
		return fmt.Sprintf("%q and %d more", files[:most], len(files)-most)
	}
	return fmt.Sprintf("%q", files)
}

// listeners returns the entry files that lead to one of the readers, the likeliest first.
func (s *sources) listeners(readers []string) []string {
	leads := reach(s.importers, readers...)
	all := slices.DeleteFunc(slices.Clone(s.programs), func(file string) bool { return !leads[s.module(file)] })
	roots := slices.DeleteFunc(slices.Clone(all), func(file string) bool { return len(s.importers[s.module(file)]) > 0 })
	if len(roots) == 0 { // they import each other
		roots = all
	}
	if usual := s.usualOf(roots); len(usual) > 0 {
		return append(usual, slices.DeleteFunc(roots, func(file string) bool { return s.rank(file) >= 0 })...)
	}
	// A server.py may still be the entry when a script imports it.
	for _, file := range s.usualOf(all) {
		if slices.Contains(readers, s.module(file)) {
			roots = append(roots, file)
		}
	}
	slices.SortStableFunc(roots, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	return roots
}

// usualOf returns the files that have a usual name, the likeliest first.
func (s *sources) usualOf(files []string) []string {
	usual := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return s.rank(file) < 0 })
	slices.SortStableFunc(usual, func(a, b string) int { return cmp.Compare(s.rank(a), s.rank(b)) })
	return usual
}

func (s *sources) rank(file string) int {
	return slices.IndexFunc(s.usual, func(pattern string) bool {
		matched, _ := path.Match(pattern, file) // the patterns are constants
		return matched
	})
}

// reach returns the given modules and all that the edges lead to from them.
func reach(edges map[string][]string, from ...string) map[string]bool {
	reached := map[string]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, edges[queue[0]]...)
		}
	}
	return reached
}
