package starter

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

var goMain = regexp.MustCompile(`(?ms)^package main\b.*^func main\(`)

func (g *guess) fromGo(dir folder) {
	g.Image.Base = "scratch"
	mains := slices.DeleteFunc(dir.glob("*.go", "*/*.go", "cmd/*/*.go"), func(name string) bool {
		source := g.read(dir, name, "command")
		return strings.HasSuffix(name, "_test.go") || strings.Contains(source, "//go:build ignore") || !goMain.MatchString(source)
	})
	if main := g.entry(dir, mains, "main package at the top, one folder down or in cmd"); main != "" {
		g.Command = []string{"bin/brain"}
		pkg := strings.TrimSuffix("./"+path.Dir(main), "/.")
		g.Build = "CGO_ENABLED=0 go build -trimpath -buildvcs=false -o bin/brain " + shellquote.Join(pkg)
	}
}
