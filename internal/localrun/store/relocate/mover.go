package relocate

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// mover knows the ways in which SDKs spell a path.
type mover struct {
	moves map[string]string
	old   *regexp.Regexp
	// In a name, Claude has a dash for all but letters and digits, and pi only for a slash. An old
	// path may read the same in both, so each of these has both, with its own first.
	claude, pi *strings.Replacer
}

func newMover(moves map[string]string) mover {
	var old, claude, pi []string
	// The longest comes first, since one may start with another.
	for _, from := range slices.SortedFunc(maps.Keys(moves), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		old = append(old, regexp.QuoteMeta(from))
		claude = append(claude, notAlphanumeric.ReplaceAllString(from, "-"), notAlphanumeric.ReplaceAllString(moves[from], "-"))
		pi = append(pi, strings.ReplaceAll(from, "/", "-"), strings.ReplaceAll(moves[from], "/", "-"))
	}
	return mover{
		moves: moves, old: regexp.MustCompile(strings.Join(old, "|")),
		claude: strings.NewReplacer(slices.Concat(claude, pi)...), pi: strings.NewReplacer(slices.Concat(pi, claude)...),
	}
}

// name moves the name of a file or a folder. Those of pi start with two dashes.
func (m mover) name(name string) string {
	if strings.HasPrefix(name, "--") {
		return m.pi.Replace(name)
	}
	return m.claude.Replace(name)
}

// names moves each name in a path, so that it still leads to a file whose folder is renamed.
func (m mover) names(path string) string {
	names := strings.Split(path, "/")
	for i, name := range names {
		names[i] = m.name(name)
	}
	return strings.Join(names, "/")
}

// text moves each path that starts a line or a quoted value.
func (m mover) text(text string) string {
	const ends = "\"\r\n"
	var moved strings.Builder
	done := 0
	for _, found := range m.old.FindAllStringIndex(text, -1) {
		before, rest := text[:found[0]], text[found[1]:]
		// An escaped quote is inside of a value.
		starts := before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, `"`) && !strings.HasSuffix(before, `\"`)
		if !starts || found[0] < done || rest != "" && !strings.ContainsAny(rest[:1], "/"+ends) {
			continue
		}
		if end := strings.IndexAny(rest, ends); end >= 0 {
			rest = rest[:end]
		}
		moved.WriteString(text[done:found[0]])
		moved.WriteString(m.moves[text[found[0]:found[1]]] + m.names(rest))
		done = found[1] + len(rest)
	}
	return moved.String() + text[done:]
}
