package main

import (
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/standin"
)

func TestInspectorAdmitsOnlyItsOwnPages(t *testing.T) {
	t.Parallel()
	i := newDesk(t, puppetConfig).serveInspector()
	session, port := i.session(), i.origin[strings.LastIndex(i.origin, ":"):]
	withToken := strings.TrimPrefix(i.address, i.origin)
	for _, c := range []struct {
		method, path string
		headers      map[string]string
		want         int
	}{
		{"GET", session, nil, 200},
		{"GET", session, map[string]string{"Origin": "", "Host": "localhost" + port}, 200},
		{"GET", session, map[string]string{"Cookie": ""}, 401},
		{"GET", "/changes", map[string]string{"Cookie": ""}, 401},
		{"GET", "/static/app.js", map[string]string{"Cookie": ""}, 401},
		{"GET", "/?token=", map[string]string{"Cookie": "oc-ui-" + port[1:] + "="}, 401},
		{"GET", withToken + "x", map[string]string{"Cookie": ""}, 401},
		{"GET", withToken, map[string]string{"Origin": "", "Host": "rebound.example" + port}, 403},
		{"GET", session, map[string]string{"Origin": "", "Host": "127.0.0.1:1"}, 403},
		{"GET", session, map[string]string{"Origin": "http://127.0.0.1:1"}, 403},
		{"GET", "/sessions/..%2F..", nil, 404},
		{"POST", session + "/send", map[string]string{"Cookie": ""}, 401},
		{"POST", session + "/send", map[string]string{"Origin": ""}, 403},
		{"POST", session + "/send", map[string]string{"Origin": "null"}, 403},
		{"POST", session + "/send", map[string]string{"Origin": "http://127.0.0.1:1"}, 403},
	} {
		status, header, _ := i.request(c.method, c.path, url.Values{"message": {"text intruded"}}, c.headers)
		if policy := header.Get("Content-Security-Policy"); status != c.want || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s %s with %v: got %d under %q, want %d", c.method, c.path, c.headers, status, policy, c.want)
		}
	}
	if strings.Contains(i.get(session), "intruded") {
		t.Error("a refused message was sent")
	}
	status, header, _ := i.request("GET", withToken, nil, map[string]string{"Cookie": "", "Origin": ""})
	if status != 303 || header.Get("Location") != i.origin+"/" || !strings.Contains(header.Get("Set-Cookie"), "HttpOnly; SameSite=Lax") {
		t.Errorf("the printed address gave %d and %v", status, header)
	}
	if answer := i.post(session+"/send", url.Values{"message": {strings.Repeat("x", 17<<20)}}); !strings.Contains(answer, "at most 16 MB") {
		t.Errorf("a message past the limit got %.200s", answer)
	}
}

func TestInspectorKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const markup = `</textarea></pre>"><img src=x onerror=alert(1)><b id=intruder>`
	d := starterDesk(t, "fake")
	d.edit("runtime.yaml", "You are a careful engineer.", "Mind "+markup)
	d.edit("main.go", "func main() {", "func main() {\n\tprintln(`"+markup+"`)")
	i := d.inspect()
	i.turn(1, "!echo '"+markup+`' | tee '"><b id=intruder>'; printf '\e[31mred\e[0m \u202eesrever'`, "completed")
	i.See("#turn-1 .agent", markup, `red \u202eesrever`)
	i.turn(2, strings.Repeat("unbroken", 900)+"\n日本語 🙂 "+strings.Repeat("\n", 30)+markup, "completed")
	i.Click("model")
	i.See(".prompt", markup)
	i.Audit("awkward")
	session := i.session()
	pages := i.everyPage(session, session+"/search?q="+url.QueryEscape(markup))
	for path, body := range pages {
		if strings.HasPrefix(body, "<!doctype") && strings.Contains(body, "<b id=intruder") {
			t.Errorf("%s has the text as markup", path)
		}
	}
	if _, header, _ := i.request(http.MethodGet, session+"/events/1", nil, nil); len(pages) < 20 || header.Get("Content-Type") != "text/plain; charset=utf-8" {
		t.Errorf("saw %d pages, and a raw text as %s", len(pages), header.Get("Content-Type"))
	}
}

func TestInspectorShowsALiveModelAndNoKey(t *testing.T) {
	t.Parallel()
	testkit.NeedBubblewrap(t)
	const unused, variable = "sk-dummy-of-another-provider", "dummy+value/of<a>variable"
	provider := httptest.NewServer(&standin.Provider{Key: dummyKey, Steps: []standin.Step{
		{Text: "I was given KEY", Tool: "mcp__oc__bash", Args: `{"command": "cat .env; yes \"$(sed -n 2p .env)\" | head -n 99"}`},
		{Status: 400, Body: `{"type":"error","error":{"type":"invalid_request_error","message":"messages.1.content: KEY may not say that"}}`},
	}})
	t.Cleanup(provider.Close)
	d := starterDesk(t, "fake")
	d.env = append(d.env, "ANTHROPIC_API_KEY="+dummyKey, "OPENAI_API_KEY="+unused)
	d.save("fixture/.env", strings.Join([]string{dummyKey, unused, variable}, "\n"))
	i := d.inspect("--live", "--provider-url", provider.URL, "--workspace", "fixture", "--env", "SERVICE_TOKEN="+variable)
	i.See("#top", "Live model")
	i.See("#about", "live: anthropic/")
	i.See("#welcome", "A real model answers")
	i.Miss("button", "Play the model")
	i.turn(1, strings.Repeat(unused+" ", 9), "error")
	i.See(".entry.offends", "I was given [redacted]")
	i.Audit("live")
	session := i.session()
	pages := i.everyPage(session, session+"/search?q=dummy", session+"/events/1")
	for path, body := range pages {
		for _, secret := range []string{dummyKey, unused[:17], variable} {
			if strings.Contains(html.UnescapeString(body), secret) {
				t.Errorf("%s has %s", path, secret)
			}
		}
	}
	if file := pages[session+"/files/workspace?path=.env"]; !strings.Contains(file, "[redacted]\n[redacted]\n[env:SERVICE_TOKEN]") {
		t.Errorf("the file is shown as:\n%s", file)
	}
	i.Click("New session")
	i.See("#welcome", "A real model answers")
	if page := d.serveInspector().get(session); !strings.Contains(page, "Live model") || strings.Contains(page, "Scripted model") {
		t.Error("a scripted inspector does not say that this session was live")
	}
}
