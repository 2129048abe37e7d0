package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbinary"
)

// TestPython adds these commands:
//
//	python-tools                   use Debian's Python, uv with a cache of the story's own, and no index but $WORK/wheels
//	python-project DIR MANAGER     write a runtime.yaml on oci:$WORK/base, and a brain that imports main.py for its reply
//	wheel NAME-VERSION-TAG ITEM... write a wheel in $WORK/wheels; an ITEM is a Requires-Dist, or @FILE for one more file
//	private-index                  serve $WORK/wheels at $INDEX, to user:secret
//	save-as FORM FILE              rewrite a file in a form of testkit.AsSaved
func TestPython(t *testing.T) {
	all := imageStoryCommands(t)
	maps.Copy(all, commands{
		"python-tools": usePythonTools, "python-project": writePythonProject, "wheel": writeWheel, "private-index": startPrivateIndex,
		"save-as": func(ts *testscript.TestScript, _ bool, args []string) {
			writeStoryFile(ts, args[1], []byte(testkit.AsSaved(ts.ReadFile(args[1]))[args[0]]), 0o644)
		},
	})
	runStories(t, "python", all)
}

func usePythonTools(ts *testscript.TestScript, _ bool, _ []string) {
	bin := ts.MkAbs(".tools")
	ts.Check(os.Mkdir(bin, 0o755))
	ts.Check(os.Symlink(testkit.Need(storyT(ts), testkit.SystemPython), filepath.Join(bin, "python3")))
	for name, value := range map[string]string{
		"PATH":         bin + string(filepath.ListSeparator) + ts.Getenv("PATH"),
		"UV_CACHE_DIR": ts.MkAbs(".uv"), "UV_PYTHON": testkit.SystemPython, "UV_OFFLINE": "1", "UV_FIND_LINKS": ts.MkAbs("wheels"),
		"UV_CONFIG_FILE": ts.MkAbs(".tools/uv.toml"), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ts.MkAbs("wheels"),
	} {
		ts.Setenv(name, value)
	}
	writeStoryFile(ts, ".tools/uv.toml", []byte("no-index = true\n"), 0o644)
}

func writePythonProject(ts *testscript.TestScript, _ bool, args []string) {
	writeStoryFile(ts, args[0]+"/server.py", []byte(ts.ReadFile(filepath.Join(ts.Getenv("REPO"), "testdata/python/server.py"))), 0o644)
	writeStoryFile(ts, args[0]+"/runtime.yaml", fmt.Appendf(nil, `name: demo
version: 1.0.0
contract_version: "1"
sdk: claude
command: [python, server.py]
image:
  base: oci:%s:latest
  dependencies: %s
`, ts.MkAbs("base"), args[1]), 0o644)
}

// writeWheel gives the package a module that knows its version and tag, and a command that calls server.main.
func writeWheel(ts *testscript.TestScript, _ bool, args []string) {
	parts := strings.SplitN(args[0], "-", 3)
	name, version, tag := parts[0], parts[1], parts[2]
	info := name + "-" + version + ".dist-info/"
	files := map[string]string{
		name + "/__init__.py":     fmt.Sprintf("about = '%s %s'\ndef main():\n    import runpy, sys\n    sys.path.insert(0, '.')\n    runpy.run_path('server.py')\n", name, version),
		info + "METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\nProvides-Extra: more\n", name, version),
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag + "\n",
		info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s = %[1]s:main\n", name),
	}
	for _, item := range args[1:] {
		file, isFile := strings.CutPrefix(item, "@")
		switch {
		case !isFile:
			files[info+"METADATA"] += "Requires-Dist: " + item + "\n"
		case path.Ext(file) == ".so" && strings.HasSuffix(tag, "aarch64"):
			files[file] = testbinary.Linux("arm64", "")
		case path.Ext(file) == ".so":
			files[file] = testbinary.Linux("amd64", "")
		case strings.Contains(file, ".data/scripts/"):
			files[file] = "#!python\n"
		default:
			files[file] = tag + "\n"
		}
	}
	record := info + "RECORD,,\n"
	for _, file := range slices.Sorted(maps.Keys(files)) {
		sum := sha256.Sum256([]byte(files[file]))
		record += fmt.Sprintf("%s,sha256=%s,%d\n", file, base64.RawURLEncoding.EncodeToString(sum[:]), len(files[file]))
	}
	files[info+"RECORD"] = record
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		member, err := archive.Create(file)
		ts.Check(err)
		fmt.Fprint(member, files[file])
	}
	ts.Check(archive.Close())
	writeStoryFile(ts, "wheels/"+args[0]+".whl", wheel.Bytes(), 0o644)
	ts.Setenv("SHA256", fmt.Sprintf("%x", sha256.Sum256(wheel.Bytes())))
}

func startPrivateIndex(ts *testscript.TestScript, _ bool, _ []string) {
	wheels := ts.MkAbs("wheels")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if name := path.Base(r.URL.Path); strings.HasSuffix(name, ".whl") {
			http.ServeFile(w, r, filepath.Join(wheels, name))
			return
		}
		w.Header().Set("Content-Type", "text/html")
		files, _ := filepath.Glob(filepath.Join(wheels, path.Base(r.URL.Path)+"-*"))
		for _, file := range files {
			content, _ := os.ReadFile(file)
			fmt.Fprintf(w, `<a href="/files/%s#sha256=%x">%[1]s</a>`, filepath.Base(file), sha256.Sum256(content))
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv("INDEX", server.Listener.Addr().String())
}
