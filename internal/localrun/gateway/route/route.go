// Package route knows the live providers: where each one is, which brains can
// reach it, and how it wants its key and the reasoning effort.
package route

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/redact"
)

// Options is what the user chose.
type Options struct {
	// Provider defaults to the prefix of Model.
	Provider string
	// URL replaces the provider's base URL.
	URL    string
	Model  string
	Effort project.Effort
	SDK    contract.SDK
	// Managed means that the brain calls OpenRouter's host itself.
	Managed bool
	// Environ is the caller's. Only the provider's key variable is read.
	Environ []string
}

// Route leads to one provider.
type Route struct {
	options  Options
	provider provider
	base     *url.URL
	key      string
}

// New checks all that can be checked without calling the provider.
func New(options Options) (*Route, error) {
	r := &Route{options: options}
	r.options.Environ = nil
	if options.Managed {
		if cmp.Or(options.Provider, OpenRouter) != OpenRouter {
			return nil, problem.New(problem.Local, "a managed session's provider is %s, not %q", OpenRouter, options.Provider).Hint("leave out --provider")
		}
		r.options.Provider, r.options.Model = OpenRouter, ManagedModel(options.Model)
	}
	for _, step := range []func() error{r.chooseProvider, r.checkPairing, r.chooseURL, r.checkModel, r.checkEffort} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := r.readKey(options.Environ); err != nil {
		return nil, err
	}
	return r, nil
}

// Provider is the provider's name.
func (r *Route) Provider() string { return r.options.Provider }

// Host is where requests go.
func (r *Route) Host() string { return r.base.Host }

// Secret masks the key.
func (r *Route) Secret() redact.Secret { return redact.New(r.key) }

// HasThreads reports whether the provider knows Anthropic's message threads.
func (r *Route) HasThreads() bool { return r.Provider() == Anthropic }

// modelVendor returns the model's prefix, if that is a provider's name.
func (r *Route) modelVendor() string {
	prefix, _, found := strings.Cut(r.options.Model, "/")
	if _, known := providerNamed(prefix); !found || !known {
		return ""
	}
	return prefix
}

func (r *Route) chooseProvider() error {
	choices := strings.Join(Names(), ", ")
	r.options.Provider = cmp.Or(r.options.Provider, r.modelVendor())
	if r.Provider() == "" {
		return problem.New(problem.Local, "the model %q does not say which provider serves it", r.options.Model).
			Hint("pass --provider with one of %s, or give agent.model that prefix", choices)
	}
	var known bool
	if r.provider, known = providerNamed(r.Provider()); !known {
		return problem.New(problem.Local, "there is no provider %q", r.Provider()).Hint("use one of %s", choices)
	}
	return nil
}

// checkPairing leaves a custom brain to its first request, which shows its API.
func (r *Route) checkPairing() error {
	var err error
	switch sdk, vendor := r.options.SDK, r.modelVendor(); {
	case r.options.Managed:
	case sdk == contract.SDKPi && vendor != "" && vendor != Anthropic && vendor != OpenAI:
		err = problem.New(problem.Local, "for the model %s, pi would call a host that a brain cannot reach", r.options.Model).
			Hint("give agent.model the prefix anthropic/ or openai/, which picks pi's API, and pass --provider %s", r.Provider())
	case sdk == contract.SDKCodex, sdk == contract.SDKPi && vendor == OpenAI:
		_, err = r.speaks(wire.Responses)
	case sdk == contract.SDKClaude, sdk == contract.SDKPi:
		_, err = r.speaks(wire.Messages)
	}
	return err
}

// Upstream returns the API in which the provider is asked.
func (r *Route) Upstream(request wire.Request) (wire.API, error) {
	if r.Provider() == DeepSeek && request.API == wire.Responses && !deepSeekReadsAll(request) {
		return wire.Chat, nil
	}
	return r.speaks(request.API)
}

func (r *Route) speaks(api wire.API) (wire.API, error) {
	if upstream, ok := r.provider.speaks(api); ok {
		return upstream, nil
	}
	var able []string
	for _, name := range Names() {
		p, _ := providerNamed(name)
		if _, ok := p.speaks(api); ok {
			able = append(able, name)
		}
	}
	return "", problem.New(problem.Local, "this brain speaks the %s API, which the provider %s does not serve", api, r.Provider()).
		Hint("use a model or --provider from: %s", strings.Join(able, ", "))
}

// checkModel refuses another vendor's model, which DeepSeek would silently
// swap for its own. What a server at --provider-url has, only it can say.
func (r *Route) checkModel() error {
	if r.servesAnyModel() || r.modelVendor() == "" || strings.Contains(r.options.Model, r.Provider()) {
		return nil
	}
	return problem.New(problem.Local, "the provider %s does not serve the model %s", r.Provider(), r.options.Model).
		Hint("set agent.model in runtime.yaml to %s/MODEL, or leave out --provider", r.Provider())
}

func (r *Route) servesAnyModel() bool { return r.Provider() == OpenRouter || r.options.URL != "" }

func (r *Route) chooseURL() error {
	const example = "for Ollama it is --provider-url http://localhost:11434/v1"
	address := cmp.Or(r.options.URL, r.provider.origin)
	if address == "" {
		return problem.New(problem.Local, "the provider %s has no address of its own", r.Provider()).Hint("give the server's base URL; %s", example)
	}
	base, err := url.Parse(address)
	switch {
	case err != nil, base.Hostname() == "", base.Scheme != "http" && base.Scheme != "https":
		return problem.New(problem.Local, "--provider-url is not an http or https URL").Hint("give the scheme and the host; %s", example)
	case base.User != nil:
		return problem.New(problem.Local, "--provider-url holds a user name or a password").Hint("remove it, and put the key in %s", r.provider.keyVariable)
	}
	base.Path = cmp.Or(strings.TrimRight(base.Path, "/"), r.provider.basePath)
	r.base = base
	return nil
}

func (r *Route) readKey(environ []string) error {
	variable := r.provider.keyVariable
	r.key = strings.TrimSpace(proc.Getenv(environ, variable))
	switch {
	case r.key == "" && r.Provider() == Compatible:
	case r.key == "":
		return problem.New(problem.Local, "%s is not set, and the provider %s needs it", variable, r.Provider()).
			Hint("export %s with your key, or leave out --live to use the scripted model", variable)
	case strings.ContainsFunc(r.key, func(c rune) bool { return c <= ' ' || c > '~' }):
		return problem.New(problem.Local, "%s holds a space or another character that no key has", variable).Hint("set it to the key alone")
	case r.base.Scheme == "http" && !isLoopback(r.base.Hostname()):
		return problem.New(problem.Local, "%s would travel unencrypted to %s", variable, r.Host()).
			Hint("use an https URL, or forward the server's port to localhost")
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
