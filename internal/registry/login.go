package registry

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/cli/cli/config/credentials"
	helpers "github.com/docker/docker-credential-helpers/credentials"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/renameio/v2"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
)

// Account is the outcome of Login.
type Account struct {
	Registry string `json:"registry"`
	Username string `json:"username"`
	// StoredIn is a credential helper, or the path of Docker's config.
	StoredIn string `json:"stored_in"`
	// Unencrypted says that it is the latter.
	Unencrypted bool `json:"unencrypted"`
	// Checked is false if the registry asked for no login, and so would have let any password pass.
	Checked bool `json:"checked"`
}

// ParseHost finds the registry in what people give `docker login`: a host, a URL or a repository.
func ParseHost(text string) (name.Registry, error) {
	if strings.Contains(text, "@") {
		return name.Registry{}, problem.New(problem.Local, "a registry's name cannot hold a user or a password").
			Hint("name the host alone, and pass --username")
	}
	host := credentials.ConvertToHostname(text)
	registry, err := name.NewRegistry(host)
	if err != nil || !namesHost(host) || strings.HasPrefix(text, layoutPrefix) {
		return name.Registry{}, problem.New(problem.Local, "%q does not name a registry", text).
			Hint("write its host, such as ghcr.io or localhost:5000; local and oci:PATH need no login")
	}
	return registry, nil
}

// Login stores credentials where Docker would, unless the registry refuses them.
func (c *Client) Login(ctx context.Context, registry name.Registry, username, password string) (Account, error) {
	if c.dockerDir() == "" {
		return Account{}, problem.New(problem.Local, "neither DOCKER_CONFIG nor HOME is set").Hint("set DOCKER_CONFIG to the folder that should hold the credentials")
	}
	s := &session{client: c, repo: name.Repository{Registry: registry}}
	s.credential = &credential{AuthConfig: authn.AuthConfig{Username: username, Password: password}}
	err := s.retry(ctx, "log in to "+registry.Name(), func() error {
		_, err := s.do(ctx, http.MethodGet, "/v2/", nil, nil)
		return err
	})
	if err != nil {
		return Account{}, err
	}
	config, err := readConfig(under(c.dockerDir(), "config.json"), "DOCKER_CONFIG")
	if err != nil {
		return Account{}, err
	}
	server := serverKey(registry)
	account := Account{Registry: registry.Name(), Username: username, StoredIn: config.helper(server), Checked: s.challenge.Scheme != ""}
	if account.StoredIn == "" {
		account.StoredIn, account.Unencrypted = config.path, true
		return account, config.saveEntry(server, map[string]string{"auth": base64.StdEncoding.EncodeToString([]byte(username + ":" + password))})
	}
	input, err := json.Marshal(helpers.Credentials{ServerURL: server, Username: username, Secret: password})
	if err != nil {
		return Account{}, err
	}
	if _, err := c.runHelper(ctx, account.StoredIn, helpers.ActionStore, input); err != nil {
		return Account{}, err
	}
	if _, stale := config.Auths[server]; stale {
		return account, config.saveEntry(server, struct{}{})
	}
	return account, nil
}

// saveEntry replaces one server's entry, and keeps the rest of the file.
func (d *dockerConfig) saveEntry(server string, entry any) error {
	auths, whole := map[string]any{}, map[string]any{}
	for key, value := range d.Auths {
		auths[key] = value
	}
	for key, value := range d.whole {
		whole[key] = value
	}
	auths[server], whole["auths"] = entry, auths
	text, err := json.MarshalIndent(whole, "", "\t")
	if err != nil {
		return err
	}
	if err := replacePrivately(d.path, append(text, '\n')); err != nil {
		return problem.New(problem.Local, "cannot store the credentials: %w", err).Hint("set DOCKER_CONFIG to a folder that you can write")
	}
	return nil
}

func replacePrivately(path string, content []byte) error {
	// A config that is a link into someone's dotfiles stays one.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return fsutil.ReplaceWith(path, content, renameio.WithPermissions(0o600))
}
