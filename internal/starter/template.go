package starter

import (
	"bytes"
	"io/fs"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/examples"
	"github.com/oc-runtime/oc/internal/project"
)

// DefaultTemplate is used when the user names none.
const DefaultTemplate = "claude"

// Templates lists the starters.
func Templates() []string { return []string{"claude", "codex", "pi", "python", "fake"} }

// goMod is not among the fake starter's files, since go:embed cannot reach into another module.
const goMod = "module brain\n\ngo 1.24\n"

// templateFiles puts runtime.yaml last: a folder that has it is complete.
func templateFiles(template, name string) ([]file, error) {
	var files []file
	var config []byte
	err := fs.WalkDir(examples.Starters, template, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := examples.Starters.ReadFile(path)
		if entry.Name() == project.ConfigName {
			config = content
		} else {
			files = append(files, file{strings.TrimPrefix(path, template+"/"), content})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if template == "fake" {
		files = append(files, file{"go.mod", []byte(goMod)})
	}
	nameLine, err := yaml.Marshal(map[string]string{"name": name})
	config = bytes.Replace(config, []byte("name: "+template+"\n"), nameLine, 1)
	return append(files, file{project.ConfigName, config}), err
}
