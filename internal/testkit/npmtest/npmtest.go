// Package npmtest is a registry of Node packages, for the real package managers to install from.
package npmtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Handler serves each folder in dir that has a package.json as one version of a package. It looks anew at each request.
func Handler(dir string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, file, _ := strings.Cut(r.URL.Path[1:], "/-/")
		versions, times := map[string]any{}, map[string]string{}
		var latest string
		manifests, _ := filepath.Glob(filepath.Join(dir, "*", "package.json"))
		for _, manifestFile := range manifests {
			var manifest map[string]any
			if text, _ := os.ReadFile(manifestFile); json.Unmarshal(text, &manifest) != nil || manifest["name"] != name {
				continue
			}
			archive, err := pack(filepath.Dir(manifestFile))
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			latest = fmt.Sprint(manifest["version"])
			archiveName := path.Base(name) + "-" + latest + ".tgz"
			if file == archiveName {
				_, _ = w.Write(archive)
				return
			}
			sum := sha512.Sum512(archive)
			manifest["dist"] = map[string]string{
				"tarball":   "http://" + r.Host + "/" + name + "/-/" + archiveName,
				"integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]), "shasum": fmt.Sprintf("%x", sha1.Sum(archive)),
			}
			// Some package managers hold back what is new.
			versions[latest], times[latest] = manifest, "2020-01-01T00:00:00.000Z"
		}
		if latest == "" || file != "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"name": name, "dist-tags": map[string]string{"latest": latest}, "versions": versions, "time": times})
	})
}

// pack gives the same bytes for the same files.
func pack(dir string) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		headerErr := archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))})
		_, writeErr := archive.Write(content)
		return errors.Join(err, headerErr, writeErr)
	})
	err = errors.Join(err, archive.Close(), compressed.Close())
	return out.Bytes(), err
}
