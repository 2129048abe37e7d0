package scan

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"encoding/json"
	"io"
	"net/mail"
	"strings"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Package is third-party software in an image.
type Package struct {
	// Type is the type of its package URL: npm, pypi or golang.
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	License string `json:"license,omitempty"`
}

// The types of a Package.
const (
	NPM  = "npm"
	PyPI = "pypi"
	Go   = "golang"
)

const maxManifestBytes = 4 << 20

// declaredPackages reads a file if it is the manifest of a package.
// A manifest that makes no sense is the package's own affair, and declares nothing.
func declaredPackages(name string, file io.ReaderAt) []Package {
	parse := manifestParser(name)
	if parse == nil {
		return nil
	}
	if found := parse(io.NewSectionReader(file, 0, maxManifestBytes)); found.Name != "" {
		return []Package{found}
	}
	return nil
}

// manifestParser is nil unless the file is the manifest of a package.
func manifestParser(name string) func(io.Reader) Package {
	switch folder, _ := tree.PackageOf(name); {
	case folder != "" && name == folder+"/package.json":
		return npmPackage
	case strings.HasSuffix(name, ".dist-info/METADATA"):
		return pythonPackage
	}
	return nil
}

// archivedPackages reads an archive of Yarn's cache.
func archivedPackages(file io.ReaderAt, size int64) (found []Package) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil
	}
	for _, member := range archive.File {
		if manifestParser(member.Name) == nil {
			continue
		}
		if manifest, err := member.Open(); err == nil {
			if declared := npmPackage(io.LimitReader(manifest, maxManifestBytes)); declared.Name != "" {
				found = append(found, declared)
			}
			manifest.Close()
		}
	}
	return found
}

func npmPackage(file io.Reader) Package {
	var manifest struct{ Name, Version, License string }
	content, _ := io.ReadAll(file)                                             // Files sees a failed read
	_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), &manifest) // if the licence is an object, the other fields are still read
	return Package{Type: NPM, Name: manifest.Name, Version: manifest.Version, License: manifest.License}
}

func pythonPackage(file io.Reader) Package {
	metadata, err := mail.ReadMessage(file)
	if err != nil {
		return Package{}
	}
	name := strings.ReplaceAll(strings.ToLower(metadata.Header.Get("Name")), "_", "-")
	return Package{Type: PyPI, Name: name, Version: metadata.Header.Get("Version"), License: metadata.Header.Get("License-Expression")}
}

func goModules(program io.ReaderAt) []Package {
	info, err := buildinfo.Read(program)
	if err != nil {
		return nil
	}
	modules := []Package{{Type: Go, Name: "stdlib", Version: strings.TrimPrefix(info.GoVersion, "go")}}
	for _, module := range info.Deps {
		modules = append(modules, Package{Type: Go, Name: module.Path, Version: module.Version})
	}
	return modules
}
