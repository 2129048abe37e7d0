package relay

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

const maxFunctionName = 64

var notInFunctionName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

type toolName struct{ namespace, name string }

// functionNames gives each tool a name of its own that Chat Completions takes.
// It maps a flat name to the first tool that has it.
type functionNames map[string]toolName

func newFunctionNames(declared []wire.Declared) functionNames {
	names := functionNames{}
	for _, tool := range declared {
		flat := wire.FlatName(tool.Namespace, tool.Name)
		if _, taken := names[flat]; !taken {
			names[flat] = toolName{tool.Namespace, tool.Name}
		}
	}
	return names
}

// of returns NAMESPACE__NAME, or where that is illegal or another tool's, its end and a hash.
func (n functionNames) of(namespace, name string) string {
	flat := wire.FlatName(namespace, name)
	legal := notInFunctionName.ReplaceAllString(flat, "_")
	if owner, taken := n[flat]; legal == flat && len(flat) <= maxFunctionName && (!taken || owner == toolName{namespace, name}) {
		return flat
	}
	hash := sha256.Sum256([]byte(namespace + "\x00" + name))
	suffix := fmt.Sprintf("_%x", hash[:4])
	return legal[max(0, len(legal)+len(suffix)-maxFunctionName):] + suffix
}
