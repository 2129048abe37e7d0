package rules

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

const key = "the-key"

// example is a request that differs from a plain, legal one.
type example struct {
	// fields replace those of the plain request. One with the value "-" is left out.
	fields map[string]string
	header http.Header
	// says is a part of the provider's answer.
	says    string
	setting Setting
	url     string
}

func with(says string, pairs ...string) example {
	e := example{says: says, fields: map[string]string{}, header: http.Header{}}
	for pair := range slices.Chunk(pairs, 2) {
		e.fields[pair[0]] = pair[1]
	}
	return e
}

func legal(pairs ...string) example { return with("", pairs...) }

func (e example) under(name, value string) example {
	e.header.Set(name, value)
	return e
}

func (e example) at(url string) example {
	e.url = url
	return e
}

func illegalManaged() map[string][]example {
	const right = managedOrigin + "api/v1/chat/completions"
	named := func(says string) example { return with(says, "model", `"openai/gpt-5.6-sol"`) }
	return map[string][]example{
		"host":  {named("works at openrouter.ai only").at("https://api.openai.com/v1/chat/completions")},
		"path":  {named("nothing at").at(managedOrigin + "api/v1/v1/chat/completions"), named("nothing at").at(managedOrigin + "v1/chat/completions")},
		"key":   {named("No auth").at(right).under("Authorization", "").under("X-Api-Key", key)},
		"model": {with("gpt-5.6-sol is not a valid model").at(right)},
	}
}

func (e example) in(setting Setting) example {
	e.setting = setting
	return e
}

func (e example) request(t testing.TB, table string) wire.Request {
	t.Helper()
	api, plain := wire.Chat, map[string]string{"model": `"gpt-5.6-sol"`, "messages": array(hello)}
	switch table {
	case "messages":
		api, plain["model"], plain["max_tokens"] = wire.Messages, `"claude-opus-4-8"`, "2000"
	case "responses":
		api, plain["input"], plain["messages"] = wire.Responses, `"Hello"`, "-"
	case "deepseek":
		plain["model"] = `"deepseek-v4-pro"`
	}
	var members []string
	for _, fields := range []map[string]string{plain, e.fields} {
		for name, value := range fields {
			if cmp.Or(e.fields[name], value) != "-" {
				members = append(members, fmt.Sprintf("%q: %s", name, value))
			}
		}
	}
	r, err := wire.Parse(api, []byte("{"+strings.Join(members, ", ")+"}"))
	if err != nil {
		t.Fatal(err)
	}
	r.Header = http.Header{"Authorization": {"Bearer " + key}, "Anthropic-Version": {"2023-06-01"}}
	r.URL = e.url
	for name, values := range e.header {
		r.Header[name] = values
	}
	return r
}

// broken tries every rule, where Check stops at the first.
func (e example) broken(t *testing.T, table string) (ids []string, first *Refusal) {
	r := e.request(t, table)
	e.setting.Key = key
	examined, rules := examine(r, e.setting)
	if first = Check(r, e.setting); table == "managed" {
		rules, first = managedTable(), CheckManaged(r, key)
	}
	for _, rule := range rules.Rules {
		if rule.check(examined) != nil {
			ids = append(ids, rule.ID)
		}
	}
	return ids, first
}

func array(values ...string) string { return "[" + strings.Join(values, ", ") + "]" }

const hello = `{"role":"user","content":"Hello"}`

// issued is a reply of the scripted model with these flags.
func issued(flags uint8) stamp.Stamp { return stamp.Stamp{Reply: [6]byte{1, flags}, Flags: flags} }

func TestEachRuleHasARequestThatBreaksItAlone(t *testing.T) {
	examples := map[string]map[string][]example{"messages": illegalMessages(t), "responses": illegalResponses(), "chat": illegalChat(), "deepseek": illegalDeepSeek(), "managed": illegalManaged()}
	for _, table := range Tables() {
		for _, rule := range table.Rules {
			name := strings.TrimPrefix(rule.ID, table.Name+"/")
			if rule.Says == "" || rule.Fix == "" || rule.Source == "" {
				t.Errorf("%s lacks its text, fix or source", rule.ID)
			}
			// The gateway's tests send the bodies that cannot be read.
			if len(examples[table.Name][name]) == 0 && name != "size" && name != "json" {
				t.Errorf("no request breaks %s", rule.ID)
			}
			for i, e := range examples[table.Name][name] {
				if ids, refusal := e.broken(t, table.Name); !slices.Equal(ids, []string{rule.ID}) {
					t.Errorf("request %d for %s breaks %v", i, rule.ID, ids)
				} else if !strings.Contains(refusal.Message, e.says) || refusal.Status != rule.Status {
					t.Errorf("request %d for %s: want %q, got %s", i, rule.ID, e.says, refusal.Found())
				}
			}
		}
	}
}

func TestWhatProvidersAcceptBreaksNoRule(t *testing.T) {
	for table, examples := range map[string]map[string]example{"messages": legalMessages(t), "responses": legalResponses(), "chat": legalChat(), "deepseek": legalDeepSeek()} {
		examples["a plain request"] = legal()
		for name, e := range examples {
			if _, refusal := e.broken(t, table); refusal != nil {
				t.Errorf("%s: %s: %s", name, refusal.Rule.ID, refusal.Found())
			}
		}
	}
}

func TestARefusalShowsThePartAndWhatIsAroundIt(t *testing.T) {
	_, refusal := legal("messages", array(hello, assistant(words, use("a")), hello)).broken(t, "messages")
	const want = `messages.1 is {"role":"assistant","content":[{"type":"text","text":"Fine."}, {"type":"tool_use","id":"a","name":"ls","input":{}}]}
the conversation there:
  messages.0 user: "Hello"
> messages.1 assistant: "Fine.", tool_use ls a
  messages.2 user: "Hello"`
	if _, got, _ := strings.Cut(refusal.Found(), "\n"); got != want {
		t.Errorf("got:\n%s", got)
	}
}

// FuzzCheck gives the rules any JSON, with none of the earlier rules to shield the later ones.
func FuzzCheck(f *testing.F) {
	for _, examples := range []map[string][]example{illegalMessages(f), illegalResponses(), illegalChat()} {
		for _, group := range examples {
			if body := group[0].request(f, "messages").Body; len(body) < 4000 {
				f.Add(body)
			}
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, api := range []wire.API{wire.Messages, wire.Responses, wire.Chat} {
			r, err := wire.Parse(api, body)
			if err != nil {
				return
			}
			examined, table := examine(r, Setting{})
			for _, rule := range table.Rules {
				if found := rule.check(examined); found != nil && len(newRefusal(api, rule, found).Found()) > 4000 {
					t.Errorf("%s: the explanation has no bound", rule.ID)
				}
			}
		}
	})
}
