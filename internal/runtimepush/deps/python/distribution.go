package python

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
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

const bytecode = "__pycache__"

// distribution is an installed package.
type distribution struct {
	// name is canonical.
	name, version string
	// info is its dist-info folder on this machine.
	info string
	// metadata is the header of its METADATA.
	metadata string
	// files are by their paths in the image.
	files  map[string]file
	direct directURL
}

// file is a line of a RECORD, with where it is on this machine.
type file struct {
	tree.Recorded
	source string
}

// directURL is what direct_url.json says of a package that came from no index.
type directURL struct {
	URL          string
	Subdirectory string
	Dir          struct{ Editable bool } `json:"dir_info"`
	VCS          struct {
		Commit string `json:"commit_id"`
	} `json:"vcs_info"`
}

// built reports whether this machine made the package from its source.
func (d directURL) built() bool { return d.URL != "" && !isWheel(d.URL) }

// folder is empty unless the source is on this machine.
func (d directURL) folder() string {
	if address, err := url.Parse(d.URL); err == nil && address.Scheme == "file" && d.VCS.Commit == "" {
		return fsutil.RealPath(filepath.Join(address.Path, d.Subdirectory))
	}
	return ""
}

// distributions reads those in some folders, by name.
func (v venv) distributions(sites ...string) (map[string]*distribution, error) {
	found := map[string]*distribution{}
	for _, site := range sites {
		children, err := os.ReadDir(site)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, child := range children {
			if !strings.HasSuffix(child.Name(), ".dist-info") {
				continue
			}
			d, err := v.distribution(filepath.Join(site, child.Name()))
			if errors.Is(err, fs.ErrNotExist) {
				continue // what an uninstall left
			} else if err != nil {
				return nil, err
			}
			found[d.name] = d
		}
	}
	return found, nil
}

func (v venv) distribution(info string) (*distribution, error) {
	d := &distribution{info: info, files: map[string]file{}}
	metadata, err := d.read("METADATA")
	if err != nil {
		return nil, err
	}
	d.metadata, _, _ = strings.Cut(metadata, "\n\n")
	d.name, d.version = canonical(strings.Join(fields(d.metadata, "Name"), "")), strings.Join(fields(d.metadata, "Version"), "")
	record, err := d.read("RECORD")
	if err != nil {
		return nil, err
	}
	rows, err := tree.ReadRecord(strings.NewReader(record))
	for _, row := range rows {
		if !strings.Contains("/"+row.Path, "/"+bytecode+"/") {
			d.files[v.place(row)] = file{Recorded: row, source: row.In(filepath.Dir(info))}
		}
	}
	if text, err := d.read("direct_url.json"); err == nil {
		_ = json.Unmarshal([]byte(text), &d.direct) // a broken one names no source
	}
	return d, err
}

func (d *distribution) read(name string) (string, error) {
	return textfile.ReadLoose(filepath.Join(d.info, name), monorepo.MaxFileBytes)
}

// tags are those of the wheel that it came from.
func (d *distribution) tags() []string {
	wheel, _ := d.read("WHEEL") // without one, it has none
	return slices.Sorted(slices.Values(fields(wheel, "Tag")))
}

// inInfo reports whether the file is in the dist-info folder.
func (d *distribution) inInfo(f file) bool {
	return strings.HasPrefix(f.Path, filepath.Base(d.info)+"/")
}

var installerNotes = regexp.MustCompile(`^(INSTALLER|REQUESTED|RECORD.*|direct_url\.json|uv_\w+\.json)$`)

// isNote reports whether the installer wrote the file, of itself, this machine or the time.
func (d *distribution) isNote(f file) bool {
	return d.inInfo(f) && installerNotes.MatchString(path.Base(f.Path))
}

// fields returns the values that a header has for a key.
func fields(header, key string) (values []string) {
	for line := range strings.Lines(header) {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, key) {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}
