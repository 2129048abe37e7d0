package python

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// venv is the image's virtual environment. Its paths start at /app.
type venv struct {
	dir    string
	python scan.Python
}

func (v venv) site() string {
	return path.Join(v.dir, "lib", "python"+v.python.Minor(), "site-packages")
}

// oldestGlibc is taken for a base that does not tell. It is that of manylinux2014.
const oldestGlibc = 17

// glibc is the minor version.
func (v venv) glibc() int {
	minor, _ := strconv.Atoi(strings.TrimPrefix(v.python.Glibc, "2.")) // it may be unknown
	return cmp.Or(minor, oldestGlibc)
}

// headers is named for the Python that ran the installer.
var headers = regexp.MustCompile(`^include/(site/)?python[\d.]*/`)

// place is where a file goes.
func (v venv) place(row tree.Recorded) string {
	name, outside := row.FromPrefix()
	if !outside {
		return path.Join(v.site(), name)
	}
	return path.Join(v.dir, headers.ReplaceAllString(name, "include/site/python"+v.python.Minor()+"/"))
}

// create makes the environment in dir, which stands for /app, of what a tool has fetched.
func (v venv) create(ctx context.Context, dir string, fetched map[string]*distribution) (result outcome, err error) {
	config := fmt.Sprintf("home = %s\ninclude-system-site-packages = false\nversion = %s\n", path.Dir(v.python.Path), v.python.Version)
	written := texts{path.Join(v.dir, "pyvenv.cfg"): config}
	for _, name := range slices.Sorted(maps.Keys(fetched)) {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		d := fetched[name]
		if isStandIn(d) {
			result.Locals = append(result.Locals, name)
			continue
		}
		kept, err := v.port(d, written)
		if err != nil {
			return result, err
		}
		for _, place := range kept {
			// Two packages may list one file.
			destination := filepath.Join(dir, place)
			if err := cmp.Or(os.MkdirAll(filepath.Dir(destination), 0o700), os.Link(d.files[place].source, destination)); err != nil && !errors.Is(err, fs.ErrExist) {
				return result, fmt.Errorf("installing %s: %w", name, err)
			}
			if intact, err := d.files[place].intact(); err != nil {
				return result, err
			} else if !intact {
				result.Tainted = append(result.Tainted, place)
			}
		}
	}
	bin := filepath.Join(dir, v.dir, "bin")
	return result, cmp.Or(written.write(dir), os.MkdirAll(bin, 0o700), os.Symlink(v.python.Path, filepath.Join(bin, "python")),
		os.Symlink("python", filepath.Join(bin, "python3")), os.Symlink("python", filepath.Join(bin, "python"+v.python.Minor())))
}

// intact reports whether a file has the content that its RECORD says, if that says.
func (f file) intact() (bool, error) {
	recorded, checkable := strings.CutPrefix(f.Hash, "sha256=")
	if !checkable {
		return true, nil
	}
	content, err := os.Open(f.source)
	if err != nil {
		return false, err
	}
	defer content.Close() // it is only read
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	// Some build backends pad it, or write it in hex.
	return strings.TrimRight(recorded, "=") == base64.RawURLEncoding.EncodeToString(hash.Sum(nil)) || recorded == fmt.Sprintf("%x", hash.Sum(nil)), err
}

// texts are the files that oc writes, by their paths in the image.
type texts map[string]string

func (t texts) write(dir string) error {
	for name, text := range t {
		mode := fs.FileMode(0o600)
		if strings.HasPrefix(text, "#!") {
			mode = 0o700
		}
		name = filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), mode)); err != nil {
			return err
		}
	}
	return nil
}
