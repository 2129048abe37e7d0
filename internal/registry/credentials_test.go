package registry

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
	rt "github.com/oc-runtime/oc/internal/testkit/registrytest"
)

// configuredClient has a Docker config, in which HOST is the server, and a few credential helpers.
func configuredClient(t *testing.T, server *rt.Registry, config string) *Client {
	bin := t.TempDir()
	for name, script := range map[string]string{
		"password": `echo '{"Username": "tester", "Secret": "correct-horse"}'`,
		"token":    `echo '{"Username": "<token>", "Secret": "battery-staple"}'`,
		"locked":   `echo 'the keychain is locked'; exit 1`,
	} {
		if err := os.WriteFile(filepath.Join(bin, helperPrefix+name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	c := newTestClient(t, "PATH="+bin)
	server.Trust(t, c.dockerDir())
	testkit.WriteFiles(t, c.dockerDir(), map[string]string{"config.json": strings.ReplaceAll(config, "HOST", server.Host)})
	return c
}

const goodEntry = `{"auth": "dGVzdGVyOmNvcnJlY3QtaG9yc2U="}`

func TestCredentialsAsDockerKeepsThem(t *testing.T) {
	server := rt.Start(t, rt.Options{Auth: rt.Token, TLS: true})
	release := Release{Version: "1.0.0", Artifact: testImage(1, "amd64")}
	must(must(configuredClient(t, server, `{"auths": {"HOST": `+goodEntry+`}}`).Open(server.Host+"/public/base", "")).Publish(t.Context(), release))
	for name, c := range map[string]struct{ config, refusal string }{
		"under a URL":         {`{"auths": {"https://HOST/v1/": ` + goodEntry + `}}`, ""},
		"saved on Windows":    {"\ufeff{\r\n\"auths\": {\"HOST\": " + goodEntry + "}}\r\n", ""},
		"an identity token":   {`{"auths": {"HOST": {"identitytoken": "battery-staple"}}}`, ""},
		"a store":             {`{"credsStore": "password", "auths": {"HOST": {}}}`, ""},
		"a helper for a host": {`{"credsStore": "locked", "credHelpers": {"HOST": "token"}}`, ""},
		"none":                {``, "without logging in"},
		"another host's":      {`{"auths": {"other.example": ` + goodEntry + `}}`, "without logging in"},
		"a missing helper":    {`{"credsStore": "desktop"}`, "docker-credential-desktop is not installed"},
		"a failing helper":    {`{"credsStore": "locked"}`, "the keychain is locked"},
		"a malformed file":    {`{"auths":`, "is malformed"},
		"a malformed entry":   {`{"auths": {"HOST": {"auth": "!"}}}`, "is malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			client := configuredClient(t, server, c.config)
			if _, err := client.Fetch(t.Context(), server.Host+"/public/base:1.0.0", v1.Platform{}); err != nil {
				t.Errorf("a public image: %v", err)
			}
			if _, err := must(client.Open(server.Host+"/public/base", "")).List(t.Context()); err != nil {
				t.Errorf("a public repository: %v", err)
			}
			err := must(client.Open(server.Host+"/acme/demo", "")).CheckAccess(t.Context())
			if c.refusal != "" {
				wantProblem(t, err, problem.Refused, c.refusal)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestCredentialsFromElsewhere(t *testing.T) {
	server := rt.Start(t, rt.Options{Auth: rt.Basic})
	good, bad := `{"auths": {"HOST": `+goodEntry+`}}`, `{"auths": {"HOST": {"auth": "YTpi"}}}`
	const docker, podman = ".docker/config.json", ".config/containers/auth.json"
	for name, c := range map[string]struct {
		variable string
		files    map[string]string
		refusal  string
	}{
		"a variable":             {"DOCKER_AUTH_CONFIG=" + good, map[string]string{docker: `{"credsStore": "absent"}`, podman: bad}, ""},
		"a login wins over that": {"DOCKER_AUTH_CONFIG=" + bad, map[string]string{docker: good}, ""},
		"a wrong variable":       {"DOCKER_AUTH_CONFIG=" + bad, nil, "of a from DOCKER_AUTH_CONFIG were refused"},
		"a malformed variable":   {"DOCKER_AUTH_CONFIG={", nil, "DOCKER_AUTH_CONFIG is malformed"},
		"podman's login":         {"XDG_RUNTIME_DIR=DIR/run", map[string]string{"run/containers/auth.json": good, docker: `{"auths": {"HOST": {}}}`, podman: bad}, ""},
		"podman's lasting file":  {"XDG_RUNTIME_DIR=DIR/run", map[string]string{podman: good}, ""},
		"a named file":           {"REGISTRY_AUTH_FILE=DIR/auth", map[string]string{"auth": good}, ""},
		"the nearest namespace":  {"", map[string]string{podman: `{"auths": {"HOST": {"auth": "YTpi"}, "HOST/ac": {"auth": "YTpi"}, "HOST/acme": ` + goodEntry + `}}`}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			fill := strings.NewReplacer("HOST", server.Host, "=DIR", "="+home).Replace
			for path, content := range c.files {
				testkit.WriteFiles(t, home, map[string]string{path: fill(content)})
			}
			client := NewClient("", []string{"HOME=" + home, "PATH=" + home, fill(c.variable)})
			if err := must(client.Open(server.Host+"/acme/demo", "")).CheckAccess(t.Context()); c.refusal != "" {
				wantProblem(t, err, problem.Refused, c.refusal)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestEachNameForDockerHub(t *testing.T) {
	for _, key := range []string{"https://index.docker.io/v1/", "docker.io", "docker.io/acme"} {
		c := NewClient("", []string{`DOCKER_AUTH_CONFIG={"auths": {"` + key + `": ` + goodEntry + `}}`})
		if found := c.credential(t.Context(), must(parseRepository("docker.io/acme/demo", "")).remote); found.Username != rt.User {
			t.Errorf("nothing was found under %s: %v", key, found.trouble)
		}
	}
}

func TestExpiredTokenIsRenewedMidUpload(t *testing.T) {
	server := rt.Start(t, rt.Options{Auth: rt.Token})
	c := newTestClient(t)
	server.LogIn(t, c.dockerDir())
	server.Inject(rt.On("PATCH", 1, rt.Answer(http.StatusUnauthorized, "expired",
		"WWW-Authenticate", `Bearer realm="http://`+server.Host+`/token",scope="repository:demo:pull,push"`)))
	published := must(must(c.Open(server.Host+"/demo", "")).Publish(t.Context(), Release{Version: "1.0.0", Artifact: testImage(1, "amd64")}))
	if tokens := server.Requests("/token"); len(tokens) != 2 {
		t.Errorf("asked for tokens with %q", tokens)
	}
	if err := validate.Image(must(c.Fetch(t.Context(), published.Reference, v1.Platform{})).Image); err != nil {
		t.Error(err)
	}
}

func TestStorageGetsNoCredentials(t *testing.T) {
	server, storage := rt.Start(t, rt.Options{Auth: rt.Basic, TLS: true}), rt.InMemory(t, false)
	c := newTestClient(t)
	server.LogIn(t, c.dockerDir())
	release := Release{Version: "1.0.0", Artifact: testImage(1, "amd64")}
	for _, host := range []string{server.Host, storage.Host} {
		must(must(c.Open(host+"/demo", "")).Publish(t.Context(), release))
	}
	server.Inject(rt.On("GET .*/blobs/", rt.Always, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, "http://"+storage.Host+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	storage.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s came with credentials", r.URL)
		}
		registry.ServeHTTP(w, r)
	})
	if err := validate.Image(must(c.Fetch(t.Context(), server.Host+"/demo:1.0.0", v1.Platform{})).Image); err != nil || len(storage.Requests("")) == 0 {
		t.Errorf("after %q: %v", storage.Requests(""), err)
	}
}
