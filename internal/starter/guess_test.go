package starter

import (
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
	pip       = "python3 -m pip install --upgrade --no-compile --target vendor "
)

var guesses = map[string]struct {
	files tree
	want  outline
}{
	"npm with a start script, saved on Windows": {
		tree{"package-lock.json": "{}", "package.json": "\uFEFF{\r\n" +
			`"scripts": {"start": "node --enable-source-maps 'my dist/a.js'", "build": "tsc"}, "dependencies": {"@openai/codex-sdk": "1"}}`},
		outline{SDK: "codex", Command: "node --enable-source-maps my dist/a.js", Setup: "npm ci", Build: "npm run build"},
	},
	"pnpm and TypeScript with no scripts": {
		tree{
			"pnpm-lock.yaml": "", "src/server.ts": "",
			"package.json":  `{"main": "index.js", "dependencies": {"@anthropic-ai/claude-agent-sdk": "1"}, "devDependencies": {"typescript": "7"}}`,
			"tsconfig.json": "{\"compilerOptions\": {\n// \"outDir\": \"./old\",\n\"rootDir\": \"./\", \"outDir\": \"./build/\",\n}}",
		},
		outline{SDK: "claude", Command: "node build/src/server.js", Setup: "pnpm install --frozen-lockfile", Build: "node_modules/.bin/tsc", Doubts: "image.dependencies"},
	},
	"yarn with a built main": {
		tree{"yarn.lock": "", "package.json": `{"main": "./lib/a.js", "scripts": {"build": "x"}, "dependencies": {"@earendil-works/pi-coding-agent": "1"}}`},
		outline{SDK: "pi", Command: "node lib/a.js", Setup: "yarn install --frozen-lockfile", Build: "yarn run build", Doubts: "image.dependencies"},
	},
	"yarn with Plug'n'Play": {
		tree{"yarn.lock": "#\n__metadata:\n", "package.json": "{}", "index.mjs": ""},
		outline{SDK: "custom", Command: "node index.mjs", Setup: "yarn install --immutable", Doubts: "command image.dependencies sdk"},
	},
	"tsx, and no lockfile": {
		tree{"package.json": `{"scripts": {"start": "tsx a.ts"}, "dependencies": {"tsx": "4"}}`},
		outline{SDK: "custom", Command: "node --import tsx a.ts", Setup: "npm install", Doubts: "setup sdk"},
	},
	"a start script that needs a shell": {
		tree{"package.json": `{"scripts": {"start": "node migrate.js && node server.js"}}`, "server.js": ""},
		outline{SDK: "custom", Command: "node server.js", Doubts: "command sdk"},
	},
	"TypeScript that nothing compiles": {
		tree{"package.json": "{}", "src/index.ts": ""},
		outline{SDK: "custom", Command: "node src/index.ts", Doubts: "command sdk"},
	},
	"Go at the top": {
		tree{"go.mod": "", "main.go": goProgram, "gen.go": "//go:build ignore\n\n" + goProgram, "package.json": "{}"},
		outline{SDK: "custom", Command: "bin/brain", Build: goBuild + ".", Doubts: "sdk"},
	},
	"Go with one command that reads the port": {
		tree{"go.mod": "", "cmd/tool/main.go": goProgram, "cmd/my brain/main.go": goProgram + "// OC_BRAIN_PORT"},
		outline{SDK: "custom", Command: "bin/brain", Build: goBuild + "'./cmd/my brain'", Doubts: "sdk"},
	},
	"a Python script": {
		tree{"requirements.txt": "claude-agent-sdk\n", "server.py": "", "helpers.py": ""},
		outline{SDK: "claude", Command: "python3 server.py", Setup: pip + "-r requirements.txt", PythonPath: "vendor", Doubts: "sdk setup"},
	},
	"requirements that PowerShell wrote": {
		tree{"requirements.txt": testkit.AsSaved("claude-agent-sdk\n")["UTF-16 LittleEndian, CRLF"], "server.py": "# caf\xe9"},
		outline{SDK: "claude", Command: "python3 server.py", Setup: pip + "-r requirements.txt", PythonPath: "vendor", Doubts: "sdk setup"},
	},
	"a file that is not text": {
		tree{".python-version": "3\x00.\x009\x00", "server.py": ""},
		outline{SDK: "custom", Command: "python3 server.py", Doubts: "image.base sdk"},
	},
	"an author in Latin-1, and a start script with an open quote": {
		tree{"package.json": "{\"author\": \"Ren\xe9\", \"scripts\": {\"start\": \"node --inspect 'a.js\"}}", "server.js": ""},
		outline{SDK: "custom", Command: "node server.js", Doubts: "command sdk"},
	},
	"a Python package": {
		tree{"pyproject.toml": "dependencies = ['httpx']", "src/agent/__main__.py": ""},
		outline{SDK: "custom", Command: "python3 -m agent", Setup: pip + ".", PythonPath: "src:vendor", Doubts: "setup sdk"},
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
