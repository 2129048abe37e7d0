package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// draft is a request's body while the route fits it to the model.
type draft struct {
	fields
	api   wire.API
	model models.Model
	warn  func(string)
}

// warnf tells the user of a change that they did not ask for. The model's name is the sentence's subject.
func (d draft) warnf(format string, args ...any) {
	d.warn(d.text("model") + " " + fmt.Sprintf(format, args...))
}

func (d draft) hasTools() bool {
	tools, _ := valueAt[[]jsontext.Value](d.fields, "tools")
	return len(tools) > 0
}

// forcesTool reads tool_choice as any of the three APIs writes it.
func (d draft) forcesTool() bool {
	choice := cmp.Or(d.text("tool_choice"), d.text("tool_choice", "mode"), d.text("tool_choice", "allowed_tools", "mode"), d.text("tool_choice", "type"))
	return !slices.Contains([]string{"", "auto", "none"}, choice)
}

// reasoningIsOff reports whether the body says so, in any API's way.
func (d draft) reasoningIsOff() bool {
	return d.text("thinking", "type") == "disabled" || d.text("reasoning", "effort") == "none" || d.text("reasoning_effort") == "none"
}

// dropSampling removes each of the named settings that is not at its neutral value, 1.
func (d draft) dropSampling(names ...string) {
	for _, name := range names {
		if value, found := valueAt[float64](d.fields, name); found && (value != 1 || name == "top_k") {
			d.remove(name)
			d.warnf("takes no %s while it reasons, so the brain's is left out; set agent.reasoning_effort to auto to keep it", name)
		}
	}
}
