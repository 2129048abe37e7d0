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
	"github.com/oc-runtime/oc/internal/phrase"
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

	if record.Side {
		v.setup(wire.Prompt{}, prompt)
		v.history(nil, prompt.History)
		return nil
	}
	earlier, err := v.earlier(request)
	if err != nil {
		return err
	}
	// With a thread, the provider has all the rest.
	continues := request.Previous != ""
	if continues && request.Threaded && len(prompt.System)+len(prompt.Tools) == 0 {
		prompt.System, prompt.Tools = earlier.System, earlier.Tools
	}
	if v.setup(earlier, prompt); continues {
		v.detail("history", "(with the provider, up to "+request.Previous+")")
		v.history(nil, prompt.History)
	} else {
		v.history(earlier.History, prompt.History)
	}
	v.before, v.shown, v.shownWhole = &record, &prompt, !continues
	return nil
}

// earlier is what a main request is compared with.
func (v *traceView) earlier(request wire.Request) (earlier wire.Prompt, err error) {
	if v.shown != nil {
		earlier = *v.shown
	}
	if v.before != nil && !v.shownWhole && request.Previous == "" {
		var whole wire.Prompt
		whole, err = v.reader.PromptOf(*v.before)
		earlier.History = whole.History
	}
	return earlier, err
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
		v.detail("tools", cmp.Or(strings.Join(prompt.ToolNames(), ", "), "(none)"))
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(prompt.Settings)) {
		if value := prompt.Settings[name]; value != earlier.Settings[name] {
			settings = append(settings, name+"="+phrase.Cut(value, shownStepBytes/2))
		}
	}
	if len(settings) > 0 {
		v.detail("settings", strings.Join(settings, " "))
	}
}

func (v *traceView) history(earlier, history []wire.Entry) {
	added, gone := wire.Since(earlier, history)
	if kept := len(earlier) - len(gone); len(gone) > 0 {
		v.detail("history", fmt.Sprintf("(%d of the %s of the request before; the rest is gone or changed)", kept, english.Plural(len(earlier), "part", "")))
	} else if kept > 0 {
		v.detail("history", "("+english.Plural(kept, "earlier part", "")+", as before)")
	}
	for i, entry := range history {
		if added[i] {
			v.detail(entry.Label(), entry.Text)
		}
	}
}
