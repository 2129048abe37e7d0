package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// checkArguments looks for the script that an interpreter is given, which is the first argument
// that is a file or is named as scripts are, and for every other file that the command names.
func (i Image) checkArguments() error {
	words, scriptFound := i.Project.CommandWords(), false
	for n := 1; n < len(words); n++ {
		word, flag := words[n], words[n-1]
		if strings.HasPrefix(word, "-") || strings.HasSuffix(flag, "-if-exists") {
			continue
		}
		if err := i.checkTool(word); err != nil {
			return err
		}
		if flag == "-m" {
			word, scriptFound = i.pythonModule(word), true
		}
		name, ours := inApp(i.resolve(word))
		if !ours {
			if err := i.checkOutside(word); err != nil {
				return err
			}
			continue
		}
		mayBeScript := !scriptFound && slices.Contains(i.Project.Command, word) && !preloads(flag) && flag != "--env-file"
		switch info := i.onDisk(name); {
		case i.Files.Holds(name):
			scriptFound = scriptFound || mayBeScript && i.Files.Find(name) != nil
		case mayBeScript && (info != nil && !info.IsDir() || project.NamedAsScript(word)):
			return i.absentEntrypoint(name)
		// A word such as "build" may be a folder's name by chance.
		case info != nil && (!info.IsDir() || strings.Contains(word, "/")):
			why, fix := i.whyAbsent(name)
			return problem.New(problem.Local, "the command names %s, which %s", name, why).Hint("%s", fix+entrypointOverride)
		}
	}
	return nil
}

// checkTool is for a program that npm or npx finds in node_modules. npx would download one that is missing.
func (i Image) checkTool(word string) error {
	if runner := i.Project.Command[0]; runner != "npx" && !project.Dependencies(runner).IsNode() || strings.Contains(word, "/") || word == "" {
		return nil
	}
	var here string
	for folder := i.Project.Place(); ; folder = path.Dir(folder) {
		program := path.Join(folder, "node_modules", ".bin", word)
		if i.appFile(i.resolve(project.AppDir+"/"+program)) != nil {
			return nil
		} else if info := i.onDisk(program); here == "" && info != nil && !info.IsDir() {
			here = program
		}
		if folder == "." {
			break
		}
	}
	if _, inBase := i.lookPath(word); here == "" || inBase {
		return nil
	}
	why, fix := i.whyAbsent(here)
	return problem.New(problem.Local, "the command runs %s, which %s", here, why).Hint("%s", fix+entrypointOverride)
}

// checkOutside is for a word that leads out of /app.
func (i Image) checkOutside(word string) error {
	if name := path.Join(i.Project.Place(), word); strings.HasPrefix(word, "../") && strings.HasPrefix(name, "../") && i.onDisk(name) != nil {
		return problem.New(problem.Local, "the command names %s, which is outside the project", word).
			Hint("move it into the project, or set image.context to a folder that holds both" + entrypointOverride)
	}
	return nil
}

// pythonModule returns the file that `python -m` would run, if the project has one.
func (i Image) pythonModule(module string) string {
	for _, folder := range append([]string{"."}, strings.Split(i.Project.Env["PYTHONPATH"], ":")...) {
		for _, ending := range []string{".py", "/__main__.py"} {
			if file := path.Join(folder, strings.ReplaceAll(module, ".", "/")+ending); i.onDisk(path.Join(i.Project.Place(), file)) != nil {
				return file
			}
		}
	}
	return module
}

// preloads reports whether a flag of Node's takes a module.
func preloads(flag string) bool {
	return slices.Contains([]string{"-r", "--require", "--import", "--loader", "--experimental-loader"}, flag)
}

func (i Image) absentEntrypoint(name string) error {
	why, fix := i.whyAbsent(name)
	return problem.New(problem.Local, "the entrypoint %s %s", name, why).Hint("%s", fix+entrypointOverride)
}
