package starter

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

var (
	nodeExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}
	// An import of types, which runs nothing, matches with no group.
	nodeImport = regexp.MustCompile(`\b(?:import|export)\s+type\s+(?:\{[^}]*\}|\w+|\*[\w ]*)\s*from\b|` +
		`\b(?:from|import|require)\s*\(?\s*["'](?:(\.[^"'\n]*)|(?:[@~]/|#)([^"'\n]+))["']`)
	// nodeOption matches the options whose value may be the next word.
	nodeOption = regexp.MustCompile(`^(-r|-C|--(require|import|(experimental-)?loader|conditions|env-file(-if-exists)?|watch-path|disable-warning|title))$`)
)

// nodeCommand starts node itself rather than `npm start`, which needs npm and a shell in the image.
func (g *guess) nodeCommand(dir folder, manifest packageJSON) {
	code := g.scan(dir, g.nodeLanguage(dir))
	start := manifest.Scripts["start"]
	words, err := shellquote.Split(start)
	plain := err == nil && len(words) > 1 && !strings.ContainsAny(start, "$&|;<>`")
	switch {
	case plain && words[0] == "node":
		g.Command = g.startCommand(dir, code, words, manifest.Main)
	case plain && words[0] == "tsx" && len(words) == 2 && manifest.Dependencies["tsx"] != "":
		g.Command = g.startCommand(dir, code, []string{"node", "--import", "tsx", words[1]}, manifest.Main)
	default:
		// `npm init` writes a main whether or not there is such a file.
		main := path.Clean(manifest.Main)
		if built := g.Build != "" && path.Dir(main) != "."; !isJavaScript(main) || !dir.has(main) && !built {
			main = ""
		}
		if entry := g.nodeEntry(dir, code, main); entry != "" {
			g.Command = []string{"node", entry}
			if start != "" {
				g.doubt("command", "the start script %q is more than a call of node, so this is only its likely equivalent", start)
			}
		}
	}
	if g.Build == "" && manifest.uses("typescript") && dir.has("tsconfig.json") && slices.ContainsFunc(g.Command, isJavaScript) {
		g.Build = "node_modules/.bin/tsc"
	}
}

// startCommand returns a call of node, with a better entry if there is one. The old entry's arguments go with it.
func (g *guess) startCommand(dir folder, code *sources, words []string, main string) []string {
	at := 1
	for at < len(words)-1 && (strings.HasPrefix(words[at], "-") || nodeOption.MatchString(words[at-1])) {
		at++
	}
	stated := path.Clean(words[at])
	if stated == "." {
		stated = cmp.Or(main, "index.js")
	}
	if entry := g.nodeEntry(dir, code, stated); entry != stated {
		return append(words[:at], entry)
	}
	return words
}

func (g *guess) nodeEntry(dir folder, code *sources, stated string) string {
	entry := g.entry(code, stated, "start script, main, or file such as server.js or src/index.ts")
	if entry == stated || !isTypeScript(entry) || isTypeScript(stated) {
		return entry
	}
	// Where the stated file goes shows the layout, even if tsconfig.json only extends another.
	if source := code.fileOf(stated); stated != "" && isTypeScript(source) {
		if rest, below := strings.CutPrefix(entry, path.Dir(source)+"/"); below {
			return path.Join(path.Dir(stated), strings.TrimSuffix(rest, "ts")+"js")
		}
	}
	return g.compiled(dir, entry)
}

func (g *guess) nodeLanguage(dir folder) language {
	root := "."
	if dir.has("src") {
		root = "src"
	}
	root = path.Clean(cmp.Or(g.tsOption(dir, "rootDir"), root))
	var generated, usual []string
	if dir.has("tsconfig.json", "src") {
		generated = []string{path.Clean(g.tsOption(dir, "outDir")), "dist", "build", "out"}
	}
	for _, name := range []string{"server", "brain", "main", "index", "app"} {
		for _, extension := range nodeExtensions {
			usual = append(usual, name+extension, "src/"+name+extension)
		}
	}
	// A source, its compiled file and an import of either are one module.
	module := func(file string) string {
		file = path.Clean(file)
		if slices.Contains(nodeExtensions, path.Ext(file)) {
			file = strings.TrimSuffix(file, path.Ext(file))
		}
		for _, out := range generated {
			if rest, built := strings.CutPrefix(file+"/", out+"/"); built && out != "." {
				file = path.Join(root, strings.TrimPrefix(rest, root+"/"))
				break
			}
		}
		if path.Base(file) == "index" {
			return path.Dir(file)
		}
		return file
	}
	return language{
		extensions: nodeExtensions,
		generated:  generated,
		comments:   slashComments,
		module:     module,
		imports: func(file, code string) (modules []string) {
			for _, match := range nodeImport.FindAllStringSubmatch(code, -1) {
				if relative, aliased := match[1], match[2]; relative != "" {
					modules = append(modules, module(path.Join(path.Dir(file), relative)))
				} else if aliased != "" {
					modules = append(modules, module(path.Join(root, aliased)))
				}
			}
			return modules
		},
		runnable: func(_, _ string) bool { return true },
		usual:    usual,
	}
}

// compiled returns where tsc puts a source file. Node runs the source itself if tsc puts it nowhere.
func (g *guess) compiled(dir folder, source string) string {
	if !dir.has("tsconfig.json") || g.tsOption(dir, "noEmit") == "true" {
		g.doubt("command", "nothing compiles %q, so this relies on the type stripping of Node.js 22.18 and later", source)
		return source
	}
	if out := g.tsOption(dir, "outDir"); out != "" {
		top, _, _ := strings.Cut(source, "/")
		source = path.Join(out, strings.TrimPrefix(source, path.Clean(cmp.Or(g.tsOption(dir, "rootDir"), top))+"/"))
	}
	return strings.TrimSuffix(source, "ts") + "js"
}

func (g *guess) tsOption(dir folder, name string) string {
	// tsconfig.json is not JSON: it has comments, often whole options that are switched off.
	match := regexp.MustCompile(`(?m)^(?:[^/\n]|/[^/*\n])*?"` + name + `"\s*:\s*"?([^",}\r\n]+)`).FindStringSubmatch(g.read(dir, "tsconfig.json", "command"))
	if match == nil {
		return ""
	}
	return strings.TrimSpace(match[1])
}

func isJavaScript(name string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(name))
}

func isTypeScript(name string) bool {
	return slices.Contains([]string{".ts", ".mts", ".cts"}, path.Ext(name))
}
