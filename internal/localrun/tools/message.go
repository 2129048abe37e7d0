package tools

import (
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
)

// message is a JSON-RPC request, as far as production's host is stricter about it than the Go SDK. A null is where a hand-written client slips.
type message struct {
	id            jsontext.Value
	method        string
	members       map[string]contract.Raw
	params, hello map[string]contract.Raw
}

// readMessage leaves it empty for a batch, or for what is not JSON. The SDK deals with those.
func readMessage(body []byte) (m message) {
	_ = contract.Decode(body, &m.members)                 // then it has no method
	_ = contract.Decode(m.members["method"], &m.method)   // each of these may be missing
	_ = contract.Decode(m.members["params"], &m.params)   // as above
	_ = contract.Decode(m.params["clientInfo"], &m.hello) // as above
	m.id = jsontext.Value(m.members["id"])
	return m
}

func kindOf(value contract.Raw) jsontext.Kind { return jsontext.Value(value).Kind() }

// envelopeFlaw is what makes the message no JSON-RPC at all.
func (m message) envelopeFlaw() string {
	var number float64
	_ = contract.Decode(m.id, &number) // it stays 0 for any other id
	switch id, params := m.id.Kind(), kindOf(m.members["params"]); {
	case m.method == "":
		return ""
	case id != 0 && id != '"' && id != '0' || number != math.Trunc(number):
		return "id must be a string or a whole number, or be left out"
	case params != 0 && params != '{':
		return "params must be an object, or be left out"
	}
	for name := range m.members {
		if !slices.Contains([]string{"jsonrpc", "id", "method", "params"}, name) {
			return "it has a key other than jsonrpc, id, method and params"
		}
	}
	return ""
}

func (m message) paramsFlaw() string {
	switch {
	case m.method == "tools/call" && kindOf(m.params["arguments"]) == 'n':
		return "arguments must be an object, or be left out"
	case m.method == "tools/list" && kindOf(m.params["cursor"]) == 'n':
		return "cursor must be a string, or be left out"
	case m.method == "initialize" && (kindOf(m.params["protocolVersion"]) != '"' || kindOf(m.params["capabilities"]) != '{' ||
		kindOf(m.hello["name"]) != '"' || kindOf(m.hello["version"]) != '"'):
		return "initialize needs protocolVersion, capabilities, and a clientInfo with name and version"
	}
	return ""
}
