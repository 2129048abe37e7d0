package simulator

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// toolNames remembers the tools on offer, which a request that continues a thread leaves out.
type toolNames struct{ last atomic.Pointer[[]string] }

func (t *toolNames) offered(r wire.Request) []string {
	if last := t.last.Load(); last != nil && r.Continues && len(r.Tools) == 0 {
		return *last
	}
	if r.Main {
		t.last.Store(new(r.Tools))
	}
	return r.Tools
}

// address finds a tool by its bare name. It need not be on offer: Claude and
// Codex may hide theirs behind a search, and still run them.
func address(r wire.Request, offered []string, tool string) wire.Declared {
	name, found := OfferedAs(offered, tool)
	if declared, ok := r.Lookup(name); ok {
		return declared
	}
	switch {
	case found:
		return wire.Declared{Tool: wire.Tool{Name: name}}
	case r.API == wire.Responses:
		return wire.Declared{Namespace: wire.MCPNamespace, Tool: wire.Tool{Name: tool}}
	}
	return wire.Declared{Tool: wire.Tool{Name: wire.FlatName(wire.MCPNamespace, tool)}}
}

// BareName is the name by which a script makes a call. It undoes address.
func BareName(call wire.ToolCall) string {
	return wire.Bare(wire.FlatName(call.Namespace, call.Name))
}

// OfferedAs finds tool among those on offer, under the likeliest name.
func OfferedAs(offered []string, tool string) (string, bool) {
	for _, name := range []string{wire.FlatName(wire.MCPNamespace, tool), tool} {
		if slices.Contains(offered, name) {
			return name, true
		}
	}
	for _, name := range offered {
		if strings.HasSuffix(name, "__"+tool) || name == "oc_"+tool {
			return name, true
		}
	}
	return "", false
}
