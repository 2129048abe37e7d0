package relay

import (
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

func isFunction(tool wire.Declared) bool { return tool.Type == "function" || tool.Freeform() }

// tools flattens namespaces, and leaves out the tools that only OpenAI can run.
func tools(declared []wire.Declared, names functionNames) (functions []wire.Object, leftOut []string) {
	offered := map[string]bool{}
	for _, tool := range declared {
		if !isFunction(tool) {
			leftOut = append(leftOut, tool.Type)
			continue
		}
		name := names.of(tool.Namespace, tool.Name)
		if offered[name] {
			continue // the input has added it once more
		}
		offered[name] = true
		function := wire.Object{"name": name, "description": tool.Description}
		if tool.Freeform() {
			function["parameters"] = wire.Object{
				"type": "object", "required": []string{wire.FreeformArgument},
				"properties": wire.Object{wire.FreeformArgument: wire.Object{"type": "string"}},
			}
		} else if tool.Parameters != nil {
			function["parameters"] = tool.Parameters
		}
		functions = append(functions, wire.Object{"type": "function", "function": function})
	}
	return functions, leftOut
}

// choose returns the tools that choice lets the model see, and choice as Chat Completions writes it.
func choose(declared []wire.Declared, names functionNames, choice any) ([]wire.Declared, any) {
	object, ok := choice.(wire.Object)
	if !ok {
		return declared, choice
	}
	if object["type"] == "allowed_tools" {
		allowed, _ := object["tools"].([]any)
		return slices.DeleteFunc(slices.Clone(declared), func(tool wire.Declared) bool {
			return !slices.ContainsFunc(allowed, func(reference any) bool { return refersTo(reference, tool) })
		}), object["mode"]
	}
	for _, tool := range declared {
		if isFunction(tool) && refersTo(object, tool) {
			return declared, wire.Object{"type": "function", "function": wire.Object{"name": names.of(tool.Namespace, tool.Name)}}
		}
	}
	return declared, nil // it names a tool that is left out
}

func refersTo(reference any, tool wire.Declared) bool {
	object, _ := reference.(wire.Object)
	if !isFunction(tool) {
		return object["type"] == tool.Type
	}
	return object["name"] == tool.Name && (object["namespace"] == nil || object["namespace"] == tool.Namespace)
}
