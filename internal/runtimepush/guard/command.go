package guard

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

const (
	entrypointOverride = "; to skip this check, set image.allow.entrypoint to true"
	loaderOverride     = "; to skip this check, set image.allow.loader to true"
)

// checkCommand follows `command:` as far as the kernel would to start it.
func (i Image) checkCommand() error {
	allow, command := i.Project.Image.Allow, i.Project.Command
	program, found := i.lookPath(command[0])
	if !allow.Entrypoint {
		if !found {
			return i.whyNotRunnable(command[0])
		}
		if err := i.checkArguments(); err != nil {
			return err
		}
	}
	entry := i.appFile(i.resolve(program))
	if !found || entry == nil {
		return nil
	}
	if at := slices.IndexFunc(i.Findings.Binaries, func(b scan.Binary) bool { return b.Path == entry.Path }); at >= 0 {
		return i.checkProgram(i.Findings.Binaries[at])
	}
	return i.checkScript(entry)
}

func (i Image) whyNotRunnable(program string) error {
	resolved := i.resolve(program)
	name, ours := inApp(resolved)
	entry := i.appFile(resolved)
	switch {
	case !strings.Contains(program, "/") && entry != nil:
		return problem.New(problem.Local, "the command %s is not on the image's PATH", program).
			Hint("write ./%s to run the project's own file"+entrypointOverride, program)
	case !strings.Contains(program, "/") || !ours:
		return problem.New(problem.Local, "the command %s is not in the base image %s", program, i.Base).
			Hint("set image.base to an image that has it" + entrypointOverride)
	case entry != nil && entry.Mode.IsRegular():
		return problem.New(problem.Local, "the entrypoint %s is not executable", name).
			Hint("run `chmod +x %s`"+entrypointOverride, name)
	case i.Files.Holds(name):
		return problem.New(problem.Local, "the entrypoint %s is a folder", name).Hint("name a program in `command:`" + entrypointOverride)
	}
	return i.absentEntrypoint(name)
}

func (i Image) checkProgram(program scan.Binary) error {
	allow := i.Project.Image.Allow
	// Which C library it needs is a matter of the loader.
	if !program.RunsOn(scan.Platform{OS: i.Platform.OS, Arch: i.Platform.Arch}) && !i.allowed(allow.Binaries, program.Path) {
		return problem.New(problem.Local, "the entrypoint %s", i.wrongPlatform(program)).
			Hint("have `build:` compile it for OC_TARGET_OS and OC_TARGET_ARCH; to skip this check, list it under image.allow.binaries")
	}
	if program.Loader != "" && !i.runnable(program.Loader) && !allow.Loader {
		return problem.New(problem.Local, "the entrypoint %s needs the loader %s, which the base image %s lacks", program.Path, program.Loader, i.Base).
			Hint("link it statically (in Go, with CGO_ENABLED=0), or set image.base to an image with that C library" + loaderOverride)
	}
	return nil
}

func (i Image) checkScript(script *tree.Entry) error {
	if i.Project.Image.Allow.Loader {
		return nil
	}
	words, err := shebang(script)
	if err != nil {
		return err
	}
	if len(words) == 0 {
		return problem.New(problem.Local, "the entrypoint %s is not a binary, and does not start with #!", script.Path).
			Hint("make a line such as #!/bin/sh its very first bytes, or put its interpreter first in `command:`" + loaderOverride)
	}
	needed := words[:1]
	if path.Base(words[0]) == "env" && len(words) == 2 {
		needed = words
	}
	for _, program := range needed {
		if strings.HasSuffix(program, "\r") {
			return problem.New(problem.Local, "the #! line of the entrypoint %s ends in CRLF, which Linux takes as part of the name", script.Path).
				Hint("save it with LF line endings" + loaderOverride)
		}
		if _, found := i.lookPath(program); !found {
			return problem.New(problem.Local, "the entrypoint %s needs the interpreter %s, which the base image %s lacks", script.Path, program, i.Base).
				Hint("set image.base to an image that has it" + loaderOverride)
		}
	}
	return nil
}

// shebang returns the words of a script's #! line, if it has one.
func shebang(script *tree.Entry) (words []string, err error) {
	err = script.Read(func(file *os.File) error {
		var head [256]byte // all that Linux reads
		n, err := file.ReadAt(head[:], 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line, _, _ := bytes.Cut(head[:n], []byte("\n"))
		if rest, ok := strings.CutPrefix(string(line), "#!"); ok {
			words = strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' })
		}
		return nil
	})
	return words, err
}
