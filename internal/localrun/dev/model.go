package dev

import (
	"slices"
	"sync"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/route"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/redact"
)

// Live asks for a real model. Either field may be empty, for the default.
type Live struct{ Provider, URL string }

// chooseModel returns nil for the scripted model. It is called before anything
// is built or started, and after each change of runtime.yaml.
func (d *Driver) chooseModel(config project.Config) (*gateway.Live, error) {
	wanted := d.options.Live
	if wanted == nil {
		return nil, nil
	}
	live, err := gateway.NewLive(gateway.LiveOptions{
		Provider: wanted.Provider, URL: wanted.URL, Environ: d.options.Environ,
		Model: config.Agent.Model, Effort: config.Agent.ReasoningEffort, SDK: config.SDK, Managed: d.options.Managed,
	})
	if err == nil {
		d.keys.add(live.Secret())
	}
	return live, err
}

func (d *Driver) describeModel(config project.Config, live *gateway.Live) string {
	model, managed := config.Agent.Model, ""
	if d.options.Managed {
		model, managed = route.ManagedModel(model), " · managed"
	}
	if live == nil {
		return "scripted model" + managed
	}
	return "live: " + model + " from " + live.String() + managed
}

// environ is the caller's without the keys. Setup and build could print one, or bake it into the brain.
func (d *Driver) environ() []string {
	return slices.DeleteFunc(slices.Clone(d.options.Environ), func(entry string) bool { return d.keys.mask(entry) != entry })
}

// keys holds each key that has been used, since a change of runtime.yaml can bring another.
type keys struct {
	mu      sync.Mutex
	secrets []redact.Secret
}

func (k *keys) add(secret redact.Secret) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.secrets = append(k.secrets, secret)
}

func (k *keys) mask(text string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, secret := range k.secrets {
		text = secret.String(text)
	}
	return text
}
