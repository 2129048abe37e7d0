package content

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/project"
)

// Setting is a key whose value differs: command, env.NAME, user, workdir,
// platform, labels.NAME, or a dotted key of runtime.yaml, such as agent.model.
type Setting struct {
	Key string `json:"key"`
	// A and B are a string, a json.Number, a bool or a slice, or nil if the key is not set.
	A any `json:"a"`
	B any `json:"b"`
}

func changedSettings(configA, configB *v1.ConfigFile) (changed []Setting) {
	a, b := settingsOf(configA), settingsOf(configB)
	for _, key := range keysOfBoth(a, b) {
		if !reflect.DeepEqual(a[key], b[key]) {
			changed = append(changed, Setting{Key: key, A: a[key], B: b[key]})
		}
	}
	return changed
}

// settingsOf lets the config win over runtime.yaml for command and env, since it is what runs.
func settingsOf(file *v1.ConfigFile) map[string]any {
	config := file.Config
	settings, isRuntime := runtimeSettings(file)
	fromRuntime := project.Config{}.Labels()
	for name, value := range config.Labels {
		if _, repeats := fromRuntime[name]; !repeats || !isRuntime {
			settings["labels."+name] = value
		}
	}
	for _, variable := range config.Env {
		name, value, _ := strings.Cut(variable, "=")
		settings["env."+name] = value
	}
	settings["command"] = slices.Concat(config.Entrypoint, config.Cmd)
	settings["user"], settings["workdir"] = config.User, config.WorkingDir
	if platform := file.Platform(); platform != nil {
		settings["platform"] = platform.String()
	}
	return settings
}

// runtimeSettings does without project.Config, which would drop the keys of a newer oc.
func runtimeSettings(file *v1.ConfigFile) (settings map[string]any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(file.Config.Labels[project.LabelConfig]))
	decoder.UseNumber()
	var document map[string]any
	ok = decoder.Decode(&document) == nil
	settings = map[string]any{}
	flatten(settings, "", document)
	return settings, ok
}

func flatten(into map[string]any, prefix string, object map[string]any) {
	for key, value := range object {
		if inner, ok := value.(map[string]any); ok {
			flatten(into, prefix+key+".", inner)
		} else {
			into[prefix+key] = value
		}
	}
}
