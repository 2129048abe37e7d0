package examples

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

// sources lists the files in the starters' folders, but for what oc, a build or a file manager puts there.
func sources(t *testing.T, tree fs.FS) (names []string) {
	t.Helper()
	generated := []string{"node_modules", "dist", "bin", "runtime.lock", ".DS_Store", ".venv", "uv.lock", "__pycache__", ".mypy_cache", ".ruff_cache"}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(generated, entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && strings.Contains(name, "/"):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := Starters.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEverySourceIsEmbedded(t *testing.T) {
	if diff := cmp.Diff(sources(t, os.DirFS(".")), sources(t, Starters)); diff != "" {
		t.Errorf("embed.go misses files (-on disk +embedded):\n%s", diff)
	}
}

func TestNodeStartersShareWhatKnowsNoSDK(t *testing.T) {
	for _, other := range []string{"codex", "pi"} {
		for _, file := range []string{"/src/server.ts", "/src/rewind.ts"} {
			if diff := cmp.Diff(read(t, "claude"+file), read(t, other+file)); diff != "" {
				t.Errorf("%s differs (-claude +%s):\n%s", file, other, diff)
			}
		}
	}
}

func TestTheOpenAIAgentsRecipeHasThePythonStartersServer(t *testing.T) {
	for _, file := range []string{"/src/server.py", "/src/contract.py"} {
		recipe, err := os.ReadFile("../docs/recipes/openai-agents" + file)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(read(t, "python"+file), string(recipe)); diff != "" {
			t.Errorf("%s differs (-starter +recipe):\n%s", file, diff)
		}
	}
}

func TestLockfilesSuitAnyRegistryAndTarget(t *testing.T) {
	for _, name := range []string{"claude", "codex", "pi"} {
		if strings.Contains(read(t, name+"/package-lock.json"), `"resolved"`) {
			t.Errorf("%s: the lockfile names a registry; make it with --omit-lockfile-registry-resolved", name)
		}
	}
	if !strings.Contains(read(t, "claude/package-lock.json"), `"libc"`) {
		t.Error("claude: without libc in the lockfile, an image gets both the glibc and the musl binary; make it with npm 11")
	}
}

func TestConfigsAndScenariosLoad(t *testing.T) {
	for _, name := range sources(t, Starters) {
		var err error
		if path.Base(name) == project.ConfigName {
			_, err = project.Load(path.Dir(name))
		} else if path.Ext(name) == ".yaml" {
			_, err = scenario.Load(name)
		}
		if err != nil {
			t.Error(err)
		}
	}
}
