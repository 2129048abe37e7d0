package cli

import "github.com/oc-runtime/oc/internal/registry"

// registryClient works without a home, which only the local store needs.
func (a *app) registryClient() (*registry.Client, error) {
	if a.getenv("OC_HOME") == "" && a.getenv("HOME") == "" {
		return registry.NewClient("", a.environ), nil
	}
	home, err := a.homePath()
	return registry.NewClient(home, a.environ), err
}
