package python

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/textfile"
)

// environment is the .venv that runs under dev.
type environment struct {
	dir, site string
	// minor is the version of its Python, such as 3.13.
	minor string
	// open says that it sees the machine's own packages too.
	open     bool
	packages map[string]*distribution
}

var (
	configVersion = regexp.MustCompile(`(?m)^version(?:_info)? *= *(3\.\d+)`)
	configOpen    = regexp.MustCompile(`(?mi)^include-system-site-packages *= *true`)
	// scaffolding is what makes a folder an environment. The image's has its own.
	scaffolding = regexp.MustCompile(`(?i)^(pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock|lib64(/.*)?|lib/(python|pypy)3.*|` +
		`bin/((de)?activate.*|(python|pypy|𝜋thon)[\d.t]*|pydoc\.bat))$`)
	extraMarker = regexp.MustCompile(`\bextra *== *["']([^"']+)`)
)

// read returns nil if there is no environment in dir.
func (v venv) read(dir string) (*environment, error) {
	config, err := textfile.ReadLoose(filepath.Join(dir, "pyvenv.cfg"), monorepo.MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	e := &environment{dir: fsutil.RealPath(dir), open: configOpen.MatchString(config)}
	if match := configVersion.FindStringSubmatch(config); match != nil {
		e.minor = match[1]
	}
	// One that was made anew over another has that one's folder too.
	if sites := sitesIn(e.dir, "*"+e.minor+"*"); len(sites) > 0 {
		e.site = sites[0]
		e.packages, err = v.distributions(e.site)
	}
	return e, err
}

// sorted may be called on nil.
func (e *environment) sorted() (all []*distribution) {
	if e != nil {
		for _, name := range slices.Sorted(maps.Keys(e.packages)) {
			all = append(all, e.packages[name])
		}
	}
	return all
}

// list returns what was put into the environment, under the paths that it would have in v.
func (e *environment) list(ctx context.Context, v venv) (tree.Entries, error) {
	found, err := tree.List(ctx, e.dir, bytecode, ".git", ".DS_Store", "_virtualenv.py", "_virtualenv.pth")
	var files tree.Entries
	for _, entry := range found {
		inner, inSite := strings.CutPrefix(entry.Source(), e.site+"/")
		if !inSite {
			inner = path.Join("..", strings.TrimPrefix(entry.Source(), e.dir+"/"))
		}
		if !entry.Mode.IsDir() && (inSite || !scaffolding.MatchString(inner[len("../"):])) {
			files = append(files, entry.At(v.place(tree.Recorded{Path: inner})))
		}
	}
	return tree.Merge(files), err
}

// reach returns the names of the packages that the requirements lead to, on any platform.
func (e *environment) reach(requirements []requirement) map[string]bool {
	reached := map[string]bool{}
	for queue := slices.Clone(requirements); len(queue) > 0; queue = queue[1:] {
		r := queue[0]
		key := strings.Join(append([]string{r.name}, r.extras...), " ")
		if reached[key] || e.packages[r.name] == nil {
			continue
		}
		reached[key] = true
		queue = append(queue, requirement{name: r.name})
		for _, text := range fields(e.packages[r.name].metadata, "Requires-Dist") {
			next := parseRequirement(text)
			extras := extraMarker.FindAllStringSubmatch(next.marker, -1)
			if extras == nil || slices.ContainsFunc(extras, func(match []string) bool { return slices.Contains(r.extras, canonical(match[1])) }) {
				queue = append(queue, next)
			}
		}
	}
	return reached
}

// sitesIn returns the site-packages folders under a prefix, for the Pythons whose names match.
func sitesIn(prefix, python string) []string { return glob(prefix, "lib*/"+python+"/site-packages") }

// glob takes nothing in dir for a pattern.
func glob(dir string, patterns ...string) (found []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, name := range names {
			found = append(found, filepath.Join(dir, name))
		}
	}
	return found
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
