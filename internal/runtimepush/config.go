package runtimepush

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// defaultPath is the one that container engines give an image that has none.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// epoch stands for every time in an image, so that the digest does not depend on the clock.
func epoch() v1.Time { return v1.Time{Time: time.Unix(0, 0).UTC()} }

// newConfig takes the base's layers and variables. Its command, labels, volumes
// and health check describe another program, and are dropped.
func newConfig(runtime *project.Project, target project.Target, base *base, files tree.Entries) *v1.ConfigFile {
	return &v1.ConfigFile{
		OS:           target.OS,
		Architecture: target.Arch,
		Created:      epoch(),
		RootFS:       v1.RootFS{Type: "layers", DiffIDs: slices.Clone(base.Config.RootFS.DiffIDs)},
		History:      baseHistory(base),
		Config: v1.Config{
			Entrypoint:   runtime.Command,
			WorkingDir:   runtime.WorkDir(),
			User:         fmt.Sprintf("%d:%[1]d", project.UserID),
			Env:          environment(base.Config.Config.Env, runtime, files),
			ExposedPorts: map[string]struct{}{fmt.Sprintf("%d/tcp", contract.DefaultBrainPort): {}},
			Labels:       runtime.Labels(),
		},
	}
}

func environment(inherited []string, runtime *project.Project, files tree.Entries) []string {
	values := map[string]string{"PATH": defaultPath}
	for _, variable := range inherited {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	maps.Copy(values, runtime.Env)
	values = runtime.Activate(values, project.AppDir, files.Holds)
	values["HOME"] = contract.BoxHome
	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

func searchPath(config *v1.ConfigFile) string { return proc.Getenv(config.Config.Env, "PATH") }

// baseHistory has an entry for each of the base's layers. A base need not have
// a history, but engines refuse one that leaves layers out.
func baseHistory(base *base) []v1.History {
	history := slices.Clone(base.Config.History)
	described := slices.DeleteFunc(slices.Clone(history), func(step v1.History) bool { return step.EmptyLayer })
	if len(described) == len(base.Layers) {
		return history
	}
	return slices.Repeat([]v1.History{{Created: epoch(), CreatedBy: "base image"}}, len(base.Layers))
}
