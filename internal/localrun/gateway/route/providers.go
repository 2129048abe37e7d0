package route

import (
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/redact"
)

// The names that --provider takes, and that a model's prefix may be.
const (
	Anthropic  = "anthropic"
	OpenAI     = "openai"
	OpenRouter = "openrouter"
	DeepSeek   = "deepseek"
	Compatible = "openai-compatible"
)

// Names lists the providers.
func Names() []string { return []string{Anthropic, OpenAI, OpenRouter, DeepSeek, Compatible} }

type provider struct {
	keyVariable string
	// origin and basePath make up the base URL.
	origin, basePath string
	// endpoints has no entry for Responses where the relay stands in.
	endpoints map[wire.API]endpoint
}

type endpoint struct {
	path   string
	effort effortSetter
	// apiKeyHeader sends the key as x-api-key rather than as a bearer token.
	apiKeyHeader bool
}

func providerNamed(name string) (provider, bool) {
	p, ok := map[string]provider{
		Anthropic: {"ANTHROPIC_API_KEY", "https://api.anthropic.com", "", map[wire.API]endpoint{
			wire.Messages: {path: "/v1/messages", effort: messagesThinking("adaptive"), apiKeyHeader: true},
		}},
		OpenAI: {"OPENAI_API_KEY", "https://api.openai.com", "/v1", map[wire.API]endpoint{
			wire.Responses: {path: "/responses", effort: effortField("xhigh", "reasoning", "effort")},
			wire.Chat:      {path: "/chat/completions", effort: chatEffort("xhigh")},
		}},
		OpenRouter: {"OPENROUTER_API_KEY", "https://openrouter.ai", "/api", map[wire.API]endpoint{
			wire.Messages:  {path: "/v1/messages", effort: messagesThinking("adaptive")},
			wire.Responses: {path: "/v1/responses", effort: effortField("max", "reasoning", "effort")},
			wire.Chat:      {path: "/v1/chat/completions", effort: effortField("max", "reasoning", "effort")},
		}},
		DeepSeek: {"DEEPSEEK_API_KEY", "https://api.deepseek.com", "", map[wire.API]endpoint{
			wire.Messages:  {path: "/anthropic/v1/messages", effort: messagesThinking("enabled"), apiKeyHeader: true},
			wire.Responses: {path: "/responses", effort: effortField("max", "reasoning", "effort")},
			wire.Chat:      {path: "/chat/completions", effort: deepSeekThinking},
		}},
		// Its key has a variable of its own, so that OpenAI's never goes to another server.
		Compatible: {"OPENAI_COMPATIBLE_API_KEY", "", "/v1", map[wire.API]endpoint{
			wire.Chat: {path: "/chat/completions", effort: chatEffort("max")},
		}},
	}[name]
	return p, ok
}

// speaks returns the API in which the provider is asked, for a brain that speaks api.
func (p provider) speaks(api wire.API) (wire.API, bool) {
	if _, direct := p.endpoints[api]; !direct && api == wire.Responses {
		api = wire.Chat
	}
	_, ok := p.endpoints[api]
	return api, ok
}

// Keys masks each provider's key that an environment holds.
func Keys(environ []string) (keys []redact.Secret) {
	for _, name := range Names() {
		p, _ := providerNamed(name)
		keys = append(keys, redact.New(strings.TrimSpace(proc.Getenv(environ, p.keyVariable))))
	}
	return keys
}
