package starter

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

// outline is the part of a guess that differs between projects. Lists are joined by spaces.
type outline struct{ SDK, Command, Setup, Build, PythonPath, Doubts string }

type tree = map[string]string

const (
	goBuild   = "CGO_ENABLED=0 go build -trimpath -buildvcs=false -o bin/brain "
	goProgram = "package main\n\nfunc main() {}\n"
	goPort    = `var port = os.Getenv("OC_BRAIN_PORT")`
	jsPort    = "listen(process.env.OC_BRAIN_PORT);\n"
	pyPort    = "port = os.environ['OC_BRAIN_PORT']\n"
	pip       = "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt --use-pep517"
)

var guesses = map[string]struct {
	files tree
	want  outline
}{
	"npm with a start script, saved on Windows": {
		tree{"package-lock.json": "{}", "my dist/a.js": jsPort, "package.json": "\uFEFF{\r\n" +
			`"scripts": {"start": "node --enable-source-maps 'my dist/a.js'", "build": "tsc"}, "dependencies": {"@openai/codex-sdk": "1"}}`},
		outline{SDK: "codex", Command: "node --enable-source-maps my dist/a.js", Setup: "npm ci", Build: "npm run build"},
	},
	"pnpm and TypeScript with no scripts": {
		tree{
			"pnpm-lock.yaml": "", "src/server.ts": jsPort,
			"package.json":  `{"main": "index.js", "dependencies": {"@anthropic-ai/claude-agent-sdk": "1"}, "devDependencies": {"typescript": "7"}}`,
			"tsconfig.json": "{\"compilerOptions\": {\n// \"outDir\": \"./old\",\n\"rootDir\": \"./\", \"outDir\": \"./build/\",\n}}",
		},
		outline{SDK: "claude", Command: "node build/src/server.js", Setup: "pnpm install --frozen-lockfile", Build: "node_modules/.bin/tsc"},
	},
	"yarn with a built main": {
		tree{"yarn.lock": "", "lib/a.js": jsPort, "package.json": `{"main": "./lib/a.js", "scripts": {"build": "x"}, "dependencies": {"@earendil-works/pi-coding-agent": "1"}}`},
		outline{SDK: "pi", Command: "node lib/a.js", Setup: "yarn install --frozen-lockfile", Build: "yarn run build"},
	},
	"yarn with Plug'n'Play": {
		tree{"yarn.lock": "#\n__metadata:\n", "package.json": "{}", "index.mjs": jsPort},
		outline{SDK: "custom", Command: "node index.mjs", Setup: "yarn install --immutable", Doubts: "sdk"},
	},
	"tsx, and no lockfile": {
		tree{"package.json": `{"scripts": {"start": "tsx a.ts"}, "dependencies": {"tsx": "4"}}`, "a.ts": jsPort},
		outline{SDK: "custom", Command: "node --import tsx a.ts", Setup: "npm install", Doubts: "setup sdk"},
	},
	"a start script that needs a shell": {
		tree{"package.json": `{"scripts": {"start": "node migrate.js && node server.js"}}`, "server.js": jsPort},
		outline{SDK: "custom", Command: "node server.js", Doubts: "command sdk"},
	},
	"TypeScript that nothing compiles": {
		tree{"package.json": "{}", "src/index.ts": jsPort},
		outline{SDK: "custom", Command: "node src/index.ts", Doubts: "command sdk"},
	},
	"Go at the top": {
		tree{"go.mod": "", "main.go": goProgram + goPort, "gen.go": "//go:build ignore\n\n" + goProgram, "package.json": "{}"},
		outline{SDK: "custom", Command: "bin/brain", Build: goBuild + ".", Doubts: "sdk"},
	},
	"Go with one command that reads the port": {
		tree{"go.mod": "", "cmd/tool/main.go": goProgram, "cmd/my brain/main.go": goProgram + goPort},
		outline{SDK: "custom", Command: "bin/brain", Build: goBuild + "'./cmd/my brain'", Doubts: "sdk"},
	},
	"a Python script": {
		tree{"requirements.txt": "claude-agent-sdk\n", "server.py": pyPort, "helpers.py": ""},
		outline{SDK: "claude", Command: "python3 server.py", Setup: pip, Doubts: "sdk"},
	},
	"requirements that PowerShell wrote": {
		tree{"requirements.txt": testkit.AsSaved("claude-agent-sdk\n")["UTF-16 LittleEndian, CRLF"], "server.py": pyPort + "# caf\xe9"},
		outline{SDK: "claude", Command: "python3 server.py", Setup: pip, Doubts: "sdk"},
	},
	"a file that is not text": {
		tree{".python-version": "3\x00.\x009\x00", "server.py": pyPort},
		outline{SDK: "custom", Command: "python3 server.py", Doubts: "image.base sdk"},
	},
	"an author in Latin-1, and a start script with an open quote": {
		tree{"package.json": "{\"author\": \"Ren\xe9\", \"scripts\": {\"start\": \"node --inspect 'a.js\"}}", "server.js": jsPort},
		outline{SDK: "custom", Command: "node server.js", Doubts: "command sdk"},
	},
	"a Python package": {
		tree{"pyproject.toml": "dependencies = ['httpx']", "src/agent/__main__.py": pyPort},
		outline{SDK: "custom", Command: "python3 -m agent", Setup: "uv sync", PythonPath: "src", Doubts: "setup sdk"},
	},
	"a uv.lock beside its export": {
		tree{"pyproject.toml": "", "uv.lock": "", "requirements.txt": "", "server.py": pyPort},
		outline{SDK: "custom", Command: "python3 server.py", Setup: "uv sync", Doubts: "sdk"},
	},
	"Poetry": {
		tree{"pyproject.toml": "[tool.poetry.dependencies]", "server.py": pyPort},
		outline{SDK: "custom", Command: "python3 server.py", Setup: pip, Doubts: "setup sdk"},
	},
	"a setup.py": {
		tree{"setup.py": "", "server.py": pyPort},
		outline{SDK: "custom", Command: "python3 server.py", Setup: pip, Doubts: "sdk"},
	},
}

func TestGuesses(t *testing.T) {
	for name, test := range guesses {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			testkit.WriteFiles(t, dir, test.files)
			result, err := Init(dir, DefaultTemplate)
			if err != nil {
				t.Fatal(err)
			}
			p, err := project.Load(dir)
			if err != nil {
				t.Fatal(err)
			}
			var doubts []string
			for _, doubt := range result.Doubts {
				doubts = append(doubts, doubt.Key)
			}
			got := outline{string(p.SDK), strings.Join(p.Command, " "), p.Setup, p.Build, p.Env["PYTHONPATH"], strings.Join(doubts, " ")}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func starting(script string) string { return fmt.Sprintf(`{"scripts": {"start": %q}}`, script) }

// adapted is a TypeScript project whose start script runs an adapter, with more files.
func adapted(more tree) tree {
	files := tree{
		"package.json":   starting("node dist/adapter.js"),
		"tsconfig.json":  `{"compilerOptions": {"rootDir": "src", "outDir": "dist"}}`,
		"src/adapter.ts": "// The brain reads process.env.OC_BRAIN_PORT.\n",
	}
	maps.Copy(files, more)
	return files
}

const (
	lost    = "does not read OC_BRAIN_PORT"
	unread  = "found nothing that reads OC_BRAIN_PORT"
	several = "could be the brain"
)

// entries give the end of the command, or of Go's build, and a part of its doubt.
var entries = map[string]struct {
	files       tree
	want, doubt string
}{
	"an adapter": {adapted(tree{"src/server.ts": jsPort}), "node dist/server.js", lost},
	"an adapter with a stale build": {
		adapted(tree{"src/server.ts": jsPort, "dist/server.js": jsPort, "dist/adapter.js": jsPort, "dist/old.js": jsPort}), "node dist/server.js", lost,
	},
	"an adapter with no sources": {
		tree{"package.json": starting("node dist/adapter.js"), "dist/adapter.js": "", "dist/server.js": jsPort}, "node dist/server.js", lost,
	},
	"an adapter that sets the variable, names it, and imports a type": {
		adapted(tree{"src/server.ts": jsPort, "src/adapter.ts": `import type { Turn } from "./server.js";
			/* import "./server.js" */
			process.env.OC_BRAIN_PORT = process.env["OC_BRAIN_PORT"] = "1";
			spawn(brain, { env: { OC_BRAIN_PORT: port, "OC_BRAIN_PORT": port } });
			log("OC_BRAIN_PORT is set", process.env.OC_BRAIN_PORTAL);`}), "node dist/server.js", lost,
	},
	"an entry of any name, with its own config": {
		adapted(tree{"src/http/boot.mts": `import "../app.js"`, "src/app.ts": `import {port} from "./config"`, "src/config/index.ts": jsPort}),
		"node dist/http/boot.mjs", lost,
	},
	"an entry in a cycle": {
		adapted(tree{"src/server.ts": `import "./routes.js";` + jsPort, "src/routes.ts": `import "./server.js"`}), "node dist/server.js", lost,
	},
	"an outDir in another tsconfig": {
		adapted(tree{"tsconfig.json": `{"extends": "../base.json"}`, "src/server.ts": jsPort}), "node dist/server.js", lost,
	},
	"node's options stay, and the adapter's go": {
		tree{"package.json": starting("node -r ./hook.js a --verbose"), "hook.js": "", "a.js": "", "b.js": jsPort}, "node -r ./hook.js b.js", lost,
	},
	"an adapter under tsx": {
		adapted(tree{"package.json": starting("node --import tsx src/adapter.ts"), "src/server.ts": jsPort}), "node --import tsx src/server.ts", lost,
	},
	"a main that is a library":  {tree{"package.json": `{"main": "lib.js"}`, "lib.js": "", "run.js": jsPort}, "node run.js", lost},
	"an adapter and two brains": {adapted(tree{"src/a.ts": jsPort, "src/server.ts": jsPort}), "node dist/server.js", several},

	"a start script that shares its config with a server": {
		tree{
			"package.json": starting("node a.js"), "a.js": `require("./config")`, "server.js": `require("./config")`,
			"config.js": "const { HOME, OC_BRAIN_PORT = 1 } = process.env",
		}, "node a.js", several,
	},
	"a config behind an alias": {
		adapted(tree{"src/adapter.ts": `import env from "@/env"`, "src/env.ts": "z.object({ OC_BRAIN_PORT: z.string() })"}), "node dist/adapter.js", "",
	},
	"a start script that runs the folder": {
		tree{"package.json": `{"main": "a.js", "scripts": {"start": "node ."}}`, "a.js": `log("http://host/*");` + jsPort}, "node .", "",
	},
	"a start script and another reader": {adapted(tree{"src/adapter.ts": jsPort, "src/server.ts": jsPort}), "node dist/adapter.js", several},
	"a bundle of unknown sources": {
		adapted(tree{"package.json": starting("node dist/bundle.js"), "src/server.ts": jsPort}), "node dist/bundle.js", "cannot tell",
	},
	"readers where nobody should look": {
		adapted(tree{
			"node_modules/a/index.js": jsPort, "test/a.js": jsPort, "src/__tests__/a.ts": jsPort, "src/a.test.ts": jsPort, ".cache/a.js": jsPort,
			"huge.js": jsPort + strings.Repeat(" ", maxSourceBytes),
		}), "node dist/adapter.js", unread,
	},
	"nested TypeScript with no rootDir": {
		adapted(tree{"package.json": "{}", "tsconfig.json": `{"outDir": "out"}`, "src/http/boot.ts": jsPort}), "node out/http/boot.js", "",
	},

	"one Go command that does not read it": {tree{"go.mod": "", "main.go": goProgram + "// " + goPort, "a_test.go": goPort}, " .", unread},
	"a Go command whose package reads it": {
		tree{"go.mod": "", "cmd/a/main.go": goProgram, "cmd/b/main.go": goProgram, "cmd/b/port.go": goPort}, " ./cmd/b", "",
	},
	"a Go command that imports its config": {
		tree{
			"go.mod": "module example.com/m\n", "cmd/a/main.go": goProgram, "cmd/b/main.go": "package main\nimport \"example.com/m/config\"\nfunc main() {}",
			"config/config.go": "Port int `env:\"OC_BRAIN_PORT,required\"`",
		}, " ./cmd/b", "",
	},
	"two Go commands that read it": {tree{"go.mod": "", "cmd/a/main.go": goProgram + goPort, "cmd/brain/main.go": goProgram + goPort}, " ./cmd/brain", several},

	"one Python file that does not read it": {
		tree{"a.py": `"""Ignores os.environ["OC_BRAIN_PORT"]."""` + "\n# " + pyPort, "test_a.py": pyPort, "env/pyvenv.cfg": "", "env/a.py": pyPort}, "python3 a.py", unread,
	},
	"a Python file that imports its config": {tree{"main.py": "", "run.py": "import os, config as c\n", "config.py": pyPort}, "python3 run.py", ""},
	"a module of a Python package": {
		tree{"setup.py": "", "src/a/__init__.py": "", "src/a/run.py": "from . import (\n  log,\n  config,\n)\n", "src/a/config.py": pyPort}, "python3 -m a.run", "",
	},
	"a Python server that a script imports": {tree{"server.py": pyPort, "scripts/ping.py": "from server import port\n"}, "python3 server.py", several},
	"two Python files that read it":         {tree{"a.py": pyPort, "server.py": pyPort}, "python3 server.py", several},
}

func TestEntries(t *testing.T) {
	for name, test := range entries {
		t.Run(name, func(t *testing.T) { checkEntry(t, test.files, test.want, test.doubt) })
	}
}

func TestAStartScriptStaysInAProjectTooBigToRead(t *testing.T) {
	files := tree{"package.json": starting("node a.js"), "a.js": `require("./z/config")`, "b.js": jsPort, "z/config.js": jsPort}
	filler := strings.Repeat(" ", maxSourceBytes)
	for i := range maxTotalBytes / maxSourceBytes {
		files[fmt.Sprintf("data/%d.js", i)] = filler
	}
	checkEntry(t, files, "node a.js", "too big")
}

func checkEntry(t *testing.T, files tree, want, wantDoubt string) {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, files)
	var g guess
	if _, err := g.fromCode(folder(dir)); err != nil {
		t.Fatal(err)
	}
	if got := strings.TrimSpace(strings.Join(g.Command, " ") + " " + g.Build); !strings.HasSuffix(got, want) {
		t.Errorf("guessed %q, want %q", got, want)
	}
	var doubts string
	for _, doubt := range g.doubts {
		if doubt.Key == "command" {
			doubts += doubt.Message + "\n"
		}
	}
	if !strings.Contains(doubts, wantDoubt) || wantDoubt == "" && doubts != "" {
		t.Errorf("doubted %q, want %q", doubts, wantDoubt)
	}
}
