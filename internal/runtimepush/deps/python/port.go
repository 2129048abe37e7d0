package python

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/project"
)

var (
	// installedShebang is what pip and uv make of #!python. The second form is for a long path, or one with a space.
	installedShebang = regexp.MustCompile(`\A#!(?:"?/.*/(?:python|pypy)[\d.t]*"?|/bin/sh\n'''exec' .*\n' ''')\r?\n`)
	entryPoint       = regexp.MustCompile(`^([^=/\s]+)\s*=\s*([\w.]+)\s*:\s*((\w+)[\w.]*)`)
	generator        = regexp.MustCompile(`(?m)^Generator:.*\n`)
	// versionedPip is a script that pip names for the Python that runs it.
	versionedPip = regexp.MustCompile(`^pip3\.\d+$`)
)

// port returns the files of a package that suit the image as they are. Those that
// tell of this machine or its tools are left out, or added to written as they should be.
func (v venv) port(d *distribution, written texts) (kept []string, err error) {
	info := path.Join(v.site(), filepath.Base(d.info))
	own := v.entryPoints(d)
	for _, place := range slices.Sorted(maps.Keys(d.files)) {
		f, inBin := d.files[place], path.Dir(place) == path.Join(v.dir, "bin")
		switch {
		case d.isNote(f) || own[place] != "" || inBin && versionedPip.MatchString(path.Base(place)):
			continue
		case inBin:
			if own[place], err = v.script(f.source); err != nil {
				return nil, err
			}
		case d.direct.built() && place == path.Join(info, "WHEEL"):
			wheel, err := d.read("WHEEL")
			if err != nil {
				return nil, err
			}
			own[place] = generator.ReplaceAllString(wheel, "")
		}
		if own[place] == "" {
			delete(own, place)
			kept = append(kept, place)
		}
	}
	own[path.Join(info, "RECORD")] = ""
	own[path.Join(info, "RECORD")], err = v.record(d, slices.Concat(kept, slices.Collect(maps.Keys(own))), own)
	maps.Copy(written, own)
	return kept, err
}

// record gives no hash for a file that oc wrote, nor for one built here, which may have held the project's path.
func (v venv) record(d *distribution, places []string, own texts) (string, error) {
	var rows [][]string
	for _, place := range slices.Sorted(slices.Values(places)) {
		name, err := filepath.Rel(v.site(), place)
		if err != nil {
			return "", err
		}
		f := d.files[place]
		if _, ours := own[place]; ours || d.direct.built() {
			f = file{}
		}
		rows = append(rows, []string{name, f.Hash, f.Size})
	}
	var record strings.Builder
	err := csv.NewWriter(&record).WriteAll(rows)
	return record.String(), err
}

func (v venv) shebang() string {
	python := path.Join(project.AppDir, v.dir, "bin", "python")
	if strings.ContainsAny(python, " \t") {
		return "#!/usr/bin/env python\n"
	}
	return "#!" + python + "\n"
}

// entryPoints writes a package's commands anew, since each version of each installer words them otherwise.
func (v venv) entryPoints(d *distribution) texts {
	scripts, section := texts{}, ""
	declared, _ := d.read("entry_points.txt") // most packages have none
	for line := range strings.Lines(declared) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section = line
		} else if match := entryPoint.FindStringSubmatch(line); match != nil && (section == "[console_scripts]" || section == "[gui_scripts]") {
			scripts[path.Join(v.dir, "bin", match[1])] = v.shebang() +
				fmt.Sprintf("import sys\nfrom %s import %s\nif __name__ == \"__main__\":\n    sys.exit(%s())\n", match[2], match[4], match[3])
		}
	}
	return scripts
}

// script is empty for a program that does not name this machine's Python.
func (v venv) script(source string) (string, error) {
	program, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer program.Close() // it is only read
	head, err := io.ReadAll(io.LimitReader(program, 8<<10))
	line := installedShebang.Find(head)
	if line == nil {
		return "", err
	}
	rest, err := io.ReadAll(program)
	return v.shebang() + string(head[len(line):]) + string(rest), err
}
