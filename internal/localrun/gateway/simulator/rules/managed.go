package rules

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

const managedOrigin = "https://" + contract.ManagedHost + "/"

// CheckManaged returns the first rule of the platform's model credit that r breaks, or nil.
// They come before a provider's own, with a live model too.
func CheckManaged(r wire.Request, key string) *Refusal {
	return managedTable().firstBroken(&request{Request: r, Setting: Setting{Key: key}})
}

// Managed reports whether the rule is one of those.
func (r Rule) Managed() bool { return strings.HasPrefix(r.ID, "managed/") }

// waivedFor is true of what OpenRouter is not known to demand: it has fields of its own, and sets the provider's headers itself.
func (r Rule) waivedFor(asked wire.Request) bool {
	return strings.HasPrefix(asked.URL, managedOrigin) && slices.Contains([]string{"version", "unknown-field"}, path.Base(r.ID))
}

func managedTable() Table {
	const source = gitHub + "diggerhq/oc-runtimes"
	return newTable("managed", "Managed models", []Rule{{
		ID: "host", Status: http.StatusForbidden, Source: source,
		Says: "The request goes to the host of `endpoint_profile.base_url`.",
		Fix:  "When `config.endpoint_profile.mode` is `managed`, give the model's client its `base_url`.",
		check: func(r *request) *flaw {
			return when(!strings.HasPrefix(r.URL, managedOrigin), nil, "this session's key works at %s only, not at %s", contract.ManagedHost, r.URL)
		},
	}, {
		ID: "path", Status: http.StatusNotFound, Source: source,
		Says: "Its path starts with `/api/v1`.",
		Fix:  "Add `/v1/messages` to a `base_url` that ends in `/api`, and `/responses` or `/chat/completions` to one that ends in `/api/v1`.",
		check: func(r *request) *flaw {
			rest, atHost := strings.CutPrefix(r.URL, managedOrigin)
			return when(atHost && rest != "api/v1"+r.API.Path(), nil, "there is nothing at %s", r.URL)
		},
	}, {
		ID: "key", Status: http.StatusUnauthorized, Source: source,
		Says: "It carries the key as a bearer token.",
		Fix:  "Send the value of the variable that `endpoint_profile.auth_env` names in the header `Authorization`, after `Bearer` and a space.",
		check: func(r *request) *flaw {
			return when(!r.hasBearerKey(), nil, "No auth credentials found")
		},
	}, {
		ID: "model", Source: source,
		Says: "The model has its full name, such as `anthropic/claude-opus-4.8`.",
		Fix:  "When the profile is managed, send `config.model` as it is, with its prefix.",
		check: func(r *request) *flaw {
			// An SDK picks the model of its side requests itself, and does without their answers.
			return when(r.Main && !strings.Contains(r.Model, "/"), r.JSON.Get("model"), "%.100s is not a valid model ID", r.Model)
		},
	}})
}
