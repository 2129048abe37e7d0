package starter

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
)

// The search of a big project ends at these.
const (
	maxListed      = 20_000
	maxSourceBytes = 1 << 20
	maxTotalBytes  = 8 << 20
)

var (
	// notSource matches what is hidden, installed or a test, by the name of a file or folder.
	notSource = regexp.MustCompile(`^(\..*|node_modules|vendor|venv|site-packages|__(pycache|tests|mocks)__|testdata|e2e|` +
		`(conftest|tests?|specs?)(\.\w+)?|test[-_].*|.*[-_.](test|spec)\.\w+|.*\.d\.[cm]?ts)$`)

	// readsPort leaves out code that sets the variable for a child, or names it in a message.
	readsPort = regexp.MustCompile(strings.ReplaceAll(strings.Join([]string{
		`\.NAME\b\s*(==|[^=\s]|$)`,              // env.NAME
		`[^\[]["']NAME(,\w+)*["']\s*([^:\s]|$)`, // getenv("NAME"), a constant or a struct tag
		`\[["']NAME["']\]\s*(==|[^=\s]|$)`,      // environ["NAME"]
		`\bNAME\b[^{}]*\}\s*=\s*[\w.]*\benv\b`,  // { NAME } = process.env
		`\bNAME:\s*z\.`,                         // a Zod schema of the environment
	}, "|"), "NAME", contract.EnvBrainPort))

	slashComments = regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|(` + quoted + "|`[^`]*`)")
)

const quoted = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`

// language says how to read a project's code. A module is what an import names: a file, or a package in Go.
type language struct {
	extensions []string
	// generated are folders of copies, which would rival their sources.
	generated []string
	// comments also matches strings, as its first group, since they may hold a comment's mark.
	comments *regexp.Regexp
	// excluded starts a line that takes its file out of the build.
	excluded string
	module   func(file string) string
	// imports may name modules that do not exist.
	imports  func(file, code string) []string
	runnable func(file, code string) bool
	// usual are patterns for where a brain starts, the likeliest first.
	usual []string
}

// sources is what the guess needs to know of the code, whose text is not kept.
type sources struct {
	language
	// programs are the files that could be started, one for a module.
	programs []string
	// readers are the modules that read the port's variable themselves.
	readers             []string
	imported, importers map[string][]string
	// partial is set if a limit ended the search.
	partial bool
}

func (g *guess) scan(dir folder, lang language) *sources {
	s := &sources{language: lang, imported: map[string][]string{}, importers: map[string][]string{}}
	files, exists, seen := s.list(dir), map[string]bool{}, map[string]bool{}
	for _, file := range files {
		exists[s.module(file)] = true
	}
	for _, file := range files {
		text := g.read(dir, file, "command")
		if s.excluded != "" && strings.Contains("\n"+text, "\n"+s.excluded) {
			continue
		}
		code, module := s.comments.ReplaceAllString(text, "$1"), s.module(file)
		if strings.Contains(code, contract.EnvBrainPort) && readsPort.MatchString(code) {
			s.readers = append(s.readers, module)
		}
		for _, other := range s.imports(file, code) {
			if exists[other] && other != module {
				s.imported[module] = append(s.imported[module], other)
				s.importers[other] = append(s.importers[other], module)
			}
		}
		if !seen[module] && s.runnable(file, code) {
			seen[module] = true
			s.programs = append(s.programs, file)
		}
	}
	return s
}

// list goes breadth first, so that a limit cuts off the files least likely to start a brain.
func (s *sources) list(dir folder) (files []string) {
	listed, total := 0, int64(0)
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		for _, entry := range dir.entries(queue[0], maxListed+1-listed) {
			listed++
			if s.partial = listed > maxListed || total >= maxTotalBytes; s.partial {
				return files
			}
			switch name := path.Join(queue[0], entry.Name()); {
			case notSource.MatchString(entry.Name()), slices.Contains(s.generated, name):
			case entry.IsDir():
				if !dir.has(name + "/pyvenv.cfg") {
					queue = append(queue, name)
				}
			case slices.Contains(s.extensions, path.Ext(name)):
				if info, err := os.Stat(filepath.Join(string(dir), name)); err == nil && info.Mode().IsRegular() && info.Size() <= maxSourceBytes {
					files, total = append(files, name), total+info.Size()
				}
			}
		}
	}
	return files
}

// entries returns at most limit of a folder's entries, in order.
func (f folder) entries(name string, limit int) []os.DirEntry {
	opened, err := os.Open(filepath.Join(string(f), name))
	if err != nil {
		return nil
	}
	defer opened.Close()                // only read from
	entries, _ := opened.ReadDir(limit) // a guess makes do with what can be listed
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// fileOf returns the source of a file that may be compiled, or "".
func (s *sources) fileOf(name string) string {
	module := s.module(name)
	for _, file := range s.programs {
		if s.module(file) == module {
			return file
		}
	}
	return ""
}
