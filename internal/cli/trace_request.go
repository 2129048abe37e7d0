package cli

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

// modelRequest shows what is new since the main request before. The first that is shown has its system prompt, tools and settings.
func (v *traceView) modelRequest(record trace.Record, body []byte) error {
	request, err := wire.Parse(record.API, body)
	if err != nil {
		v.line(record, v.style.Bad, "cannot be read")
		v.detail("body", cmp.Or(decoded[string](body), string(body)))
		return nil // the brain's mistake, which the reply names
	}
	prompt, kind := request.Prompt(), ""
	if record.Side {
		kind = "side request"
	}
	v.line(record, v.style.Model, prompt.Model, string(record.API), humanize.Bytes(uint64(len(body))), kind)

	var earlier wire.Prompt
	switch {
	case record.Side:
	case v.shown != nil:
		earlier = *v.shown
	case v.before != nil:
		before, err := v.reader.Request(*v.before)
		if err != nil {
			return err
		}
		earlier.History = before.Prompt().History
	}
	if request.Previous != "" {
		v.detail("continues", request.Previous)
		if earlier.History = nil; request.Threaded && len(prompt.System) == 0 && len(prompt.Tools) == 0 {
			prompt.System, prompt.Tools = earlier.System, earlier.Tools
		}
	}
	v.setup(earlier, prompt)
	v.history(earlier.History, prompt.History)
	if !record.Side {
		v.shown = &prompt
	}
	return nil
}

func (v *traceView) setup(earlier, prompt wire.Prompt) {
	for _, text := range prompt.System {
		if !slices.Contains(earlier.System, text) {
			v.wholeDetail("system", text)
		}
	}
	if gone := len(earlier.System) - len(prompt.System); gone > 0 {
		v.detail("system", "("+english.Plural(gone, "part", "")+" fewer than before)")
	}
	if !reflect.DeepEqual(earlier.Tools, prompt.Tools) {
		var names []string
		for _, tool := range prompt.Tools {
			names = append(names, tool.Name)
		}
		v.detail("tools", cmp.Or(strings.Join(names, ", "), "(none)"))
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(prompt.Settings)) {
		if value := prompt.Settings[name]; value != earlier.Settings[name] {
			settings = append(settings, name+"="+cut(value, shownStepBytes/2))
		}
	}
	if len(settings) > 0 {
		v.detail("settings", strings.Join(settings, " "))
	}
}

func (v *traceView) history(earlier, history []wire.Entry) {
	unseen := map[wire.Entry]int{}
	for _, entry := range earlier {
		unseen[entry]++
	}
	added := slices.DeleteFunc(slices.Clone(history), func(entry wire.Entry) bool {
		unseen[entry]--
		return unseen[entry] >= 0
	})
	if kept := len(history) - len(added); kept < len(earlier) {
		v.detail("history", fmt.Sprintf("(%d of the %s of the request before; the rest is gone or changed)", kept, english.Plural(len(earlier), "part", "")))
	} else if kept > 0 {
		v.detail("history", "("+english.Plural(kept, "earlier part", "")+", as before)")
	}
	for _, entry := range added {
		v.detail(entry.Kind, entry.Text)
	}
}
