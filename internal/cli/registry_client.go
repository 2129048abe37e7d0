package cli

import "github.com/oc-runtime/oc/internal/registry"

// registryClient works without a home, which only the local store needs.
func (a *app) registryClient() (*registry.Client, error) {
	if a.getenv("OC_HOME") == "" && a.getenv("HOME") == "" {
		return a.registryClientIn(""), nil
	}
	home, err := a.homePath()
	return a.registryClientIn(home), err
}

func (a *app) registryClientIn(home string) *registry.Client {
	client := registry.NewClient(home, a.environ)
	client.Notify = func(notice string) { a.ui.Noticef("%s", notice) }
	return client
}
