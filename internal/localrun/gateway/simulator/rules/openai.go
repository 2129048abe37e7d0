package rules

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// The rules in this file hold for both of OpenAI's APIs.

const openAIDocs = "https://developers.openai.com/api/docs/"

func openAIRules() []Rule {
	return slices.Concat(bodyRules("`oc`'s own limit"), []Rule{openAIKeyRule()}, openAIShapeRules(), openAIModelRules(), functionRules())
}

func openAIKeyRule() Rule {
	return Rule{
		ID: "key", Status: http.StatusUnauthorized, Code: "invalid_api_key", Source: openAIDocs + "guides/error-codes",
		Says: "The request carries the key.",
		Fix:  "Send the value of `OPENAI_API_KEY` in the header `Authorization`, after `Bearer` and a space.",
		check: func(r *request) *flaw {
			return when(r.Key != "" && !r.hasBearerKey(), nil, "Incorrect API key provided.")
		},
	}
}

func (r *request) hasBearerKey() bool {
	return strings.EqualFold(r.Header.Get("Authorization"), "Bearer "+r.Key)
}

func openAIWording() wording {
	kindNames := map[string]string{text: "a string", number: "a number", boolean: "a boolean", object: "an object", list: "an array", null: "null"}
	return wording{
		missing: "Missing required parameter: '{path}'.", unknown: "Unknown parameter: '{path}'.",
		wrongKind: func(node *wire.Node, kinds string) *flaw {
			return at(node, "Invalid type for '{path}': expected %s, but got %s instead.", kindNames[kinds[:1]], kindNames[string(node.Kind())])
		},
		wrongValue: func(node *wire.Node, values []string) *flaw {
			return at(node, "Invalid value for '{path}': '%.64s'. Supported values are: %s.", node.Text(), quoteAll(values))
		},
	}
}

func openAIShapeRules() []Rule {
	words := openAIWording()
	const toolShapes = "A function is `{type, name, description, parameters}` in Responses, and `{type, function: {name, description, parameters}}` in Chat Completions."
	return []Rule{{
		ID: "required-field", Code: "missing_required_parameter", Source: openAITypes, check: words.missingField,
		Says: "Each required field is there, such as `model`, a tool's `type` and `name`, and a call's `arguments`.",
		Fix:  "Add the field, under that very name. " + toolShapes,
	}, {
		ID: "field-type", Code: "invalid_type", Source: openAITypes, check: words.wrongField,
		Says: "Each field has its type, and a role or a part's `type` is one that the API has.",
		Fix: "Give the field that type. A call's `arguments` and a tool's result are strings, so encode an object as JSON. " +
			"Leave a reply with no content and no call out of the history.",
	}, {
		ID: "unknown-field", Code: "unknown_parameter", Source: openAITypes + "; public source code quotes the error for `parsed_arguments`", check: words.unknownField,
		Says: "A tool has no unknown field, the request none that belongs to another API, and a Responses call no `parsed_arguments`.",
		Fix:  "Copy only this API's own fields. " + toolShapes + " OpenAI's client adds `parsed_arguments` to a streamed call: remove it.",
	}}
}

func openAIModelRules() []Rule {
	const largestWindow = 1_050_000
	return []Rule{{
		ID: "retired-model", Status: http.StatusNotFound, Code: "model_not_found", Source: openAIDocs + "deprecations",
		Says: "The model is not `gpt-5-codex`, which was retired in July 2026.",
		Fix:  "Set `agent.model` in `runtime.yaml` to a current model. OpenAI names `gpt-5.6-sol` as the successor.",
		check: func(r *request) *flaw {
			return when(r.model.Retired(), r.JSON.Get("model"), "The model `%s` has been deprecated.", r.Model)
		},
	}, {
		ID: "effort", Code: "unsupported_value", Source: openAITypes,
		Says: "The reasoning effort is `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`.",
		Fix:  "Use one of those that the model's page lists, or leave the effort out.",
		check: func(r *request) *flaw {
			effort, efforts := cmp.Or(r.JSON.Get("reasoning", "effort"), r.JSON.Get("reasoning_effort")), strings.Fields("none minimal low medium high xhigh max")
			return when(effort.Set() && !effort.Is(efforts...), effort,
				"Unsupported value: '%.64s' is not supported with this model. Supported values are: %s.", effort.Text(), quoteAll(efforts))
		},
	}, {
		ID: "window", Code: "context_length_exceeded", Source: openAITypes,
		Says: "The input fits the largest window, of 1,050,000 tokens, unless `truncation` is `auto`.", Fix: shortenHistory,
		check: func(r *request) *flaw {
			return when(InputTokens(r.Request) > largestWindow && !r.JSON.Get("truncation").Is("auto"), nil,
				"Your input exceeds the context window of this model. Please adjust your input and try again.").in(map[wire.API]string{wire.Responses: "input", wire.Chat: "messages"}[r.API])
		},
	}}
}

// functions are the objects that hold a function's name and parameters, in either API.
func functions(tools *wire.Node) (found []*wire.Node) {
	for _, tool := range tools.List() {
		if tool.Get("type").Is("function") {
			found = append(found, cmp.Or(tool.Get("function"), tool))
		}
		found = append(found, functions(tool.Get("tools"))...)
	}
	return found
}

// schemaCheck gets a schema, and a way to word a flaw in it.
type schemaCheck func(schema *wire.Node, invalid func(*wire.Node, string) *flaw) *flaw

// eachStrictSchema gives check the parameters of each strict function.
func eachStrictSchema(check schemaCheck) func(*request) *flaw {
	return func(r *request) *flaw {
		return first(functions(r.JSON.Get("tools")), func(function *wire.Node) *flaw {
			schema := function.Get("parameters")
			if !function.Get("strict").True() || len(schema.Members()) == 0 {
				return nil
			}
			return check(schema, func(node *wire.Node, reason string) *flaw {
				return at(node, "Invalid schema for function '%s': In {path}, %s", function.Get("name").Text(), reason).in(spell(r.API, schema.Path()))
			})
		})
	}
}

// eachStrictSubschema also gives check each schema inside those.
func eachStrictSubschema(check schemaCheck) func(*request) *flaw {
	return eachStrictSchema(func(root *wire.Node, invalid func(*wire.Node, string) *flaw) *flaw {
		return subschemas(root, func(schema *wire.Node) *flaw { return check(schema, invalid) })
	})
}

func functionRules() []Rule {
	const longestChatName, invalidSchema = 64, "invalid_function_parameters"
	const notStrict = "Send `strict: false`, since the platform's schemas are not written for strict mode; or convert them."
	return []Rule{{
		ID: "tool-name", Code: "invalid_value", Source: openAITypes,
		Says: "A function's name is made of letters, digits, `_` and `-`. In Chat Completions it has at most 64.",
		Fix:  "Join a server's name to a tool's with underscores, as in `mcp__oc__bash`, and keep it short.",
		check: func(r *request) *flaw {
			return first(functions(r.JSON.Get("tools")), func(function *wire.Node) *flaw {
				name := function.Get("name")
				if length := len(name.Bytes()); r.API == wire.Chat && length > longestChatName {
					return at(name, "Invalid '{path}': string too long. Expected a string with maximum length %d, but got a string with length %d instead.", longestChatName, length)
				}
				return when(!isName(name), name, "Invalid '{path}': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.")
			})
		},
	}, {
		ID: "strict-root", Code: invalidSchema, Source: quoted,
		Says: "The root of a strict function's schema is an object, with no `oneOf`, `anyOf`, `allOf`, `enum`, `const` or `not`.",
		Fix:  "Move the alternatives into a property of one object.",
		check: eachStrictSchema(func(schema *wire.Node, invalid func(*wire.Node, string) *flaw) *flaw {
			if schema.Get("type").Is("object") && !slices.ContainsFunc(strings.Fields("oneOf anyOf allOf enum const not"), func(name string) bool { return schema.Get(name) != nil }) {
				return nil
			}
			return invalid(schema, "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'const'/'not' at the top level.")
		}),
	}, {
		ID: "strict-closed", Code: invalidSchema, Source: gitHub + "lastmile-ai/openai-agents-mcp/issues/2",
		Says: "Each object in a strict function's schema has `additionalProperties: false`.", Fix: notStrict,
		check: eachStrictSubschema(func(schema *wire.Node, invalid func(*wire.Node, string) *flaw) *flaw {
			if !schema.Get("type").Is("object") || schema.Get("additionalProperties").False() {
				return nil
			}
			return invalid(schema, "'additionalProperties' is required to be supplied and to be false.")
		}),
	}, {
		ID: "strict-required", Code: invalidSchema, Source: gitHub + "anomalyco/opencode/issues/13737",
		Says: "Each object in a strict function's schema lists all its properties in `required`.", Fix: notStrict,
		check: eachStrictSubschema(func(schema *wire.Node, invalid func(*wire.Node, string) *flaw) *flaw {
			required := map[string]bool{}
			for _, name := range schema.Get("required").List() {
				required[name.Text()] = true
			}
			return first(schema.Get("properties").Members(), func(property *wire.Node) *flaw {
				if required[property.Name()] {
					return nil
				}
				return invalid(schema, "'required' is required to be supplied and to be an array including every key in properties. Missing '"+property.Name()+"'.")
			})
		}),
	}}
}
