package starter

import (
	"path"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
)

var (
	goMain   = regexp.MustCompile(`(?ms)^package main\b.*^func main\(`)
	goModule = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
)

func (g *guess) goLanguage(dir folder) language {
	var module string
	if match := goModule.FindStringSubmatch(g.read(dir, "go.mod", "command")); match != nil {
		module = match[1]
	}
	local := regexp.MustCompile(`(?m)^\s*(?:import\s*\(?\s*)?(?:[\w.]+\s+)?"` + regexp.QuoteMeta(module) + `(/[^"\n]*)?"`)
	return language{
		extensions: []string{".go"},
		comments:   slashComments,
		module:     path.Dir,
		imports: func(_, code string) (packages []string) {
			for _, match := range local.FindAllStringSubmatch(code, -1) {
				packages = append(packages, path.Clean("."+match[1]))
			}
			return packages
		},
		runnable: func(_, code string) bool { return goMain.MatchString(code) },
		excluded: "//go:build ignore",
		usual:    []string{"cmd/brain/*", "cmd/server/*", "*", "cmd/*/*", "*/*"},
	}
}

func (g *guess) fromGo(dir folder) {
	g.Image.Base = "scratch"
	if main := g.entry(g.scan(dir, g.goLanguage(dir)), "", "main package at the top, one folder down or in cmd"); main != "" {
		g.Command = []string{"bin/brain"}
		pkg := strings.TrimSuffix("./"+path.Dir(main), "/.")
		g.Build = "CGO_ENABLED=0 go build -trimpath -buildvcs=false -o bin/brain " + shellquote.Join(pkg)
	}
}
