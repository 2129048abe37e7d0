package runtimepush

import (
	"fmt"
	"path"
	"slices"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/guard"
)

// reconsiderManager is for a project with a package manager that runtime.yaml does not name. An earlier
// oc packed it as it is, and it keeps that digest, unless it is a member of a workspace and that image could not work.
func (j *job) reconsiderManager(asIs guard.Image) (changed bool, err error) {
	p := j.Project
	manager := p.Manager()
	if !p.Unstated || p.Image.Dependencies != project.DependenciesNone || manager == project.DependenciesNone || asIs.Base == project.Scratch {
		return false, nil
	}
	if manager.IsNode() && p.Root() != p.Dir {
		if changed, err = needsWorkspace(asIs); err != nil {
			return false, err
		} else if changed {
			j.Project = p.InstalledBy(manager)
			j.warnings.Say(fmt.Sprintf("the project needs packages from its workspace, so the image has it in %s, with those around it; "+
				"write `dependencies: %s` under image in %s, so that this does not depend on what its code imports", j.Project.WorkDir(), manager, project.ConfigName))
			return true, nil
		}
	}
	j.notices.Say(fmt.Sprintf("the project is packed as it is; with `image.dependencies: %s` it gets only its production "+
		"dependencies, installed for the image's platform, and `none` keeps it as it is", manager))
	return false, nil
}

func needsWorkspace(asIs guard.Image) (bool, error) {
	imports, err := asIs.FollowImports()
	if imports.Followed || err != nil {
		return imports.NeedsPackages || len(asIs.Escaping()) > 0, err
	}
	// With no code to read, as for a program in node_modules, what it declares must be taken for needed.
	manifest, err := monorepo.ReadManifest(asIs.Project.Dir)
	program := asIs.Project.Command[0]
	onNode := slices.Contains([]string{"node", "npx"}, program) || project.Dependencies(program).IsNode() || path.Base(path.Dir(program)) == ".bin"
	return onNode && len(manifest.Dependencies) > 0 || len(asIs.Escaping()) > 0, err
}
