package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker/cli/cli/config/credentials"
	helpers "github.com/docker/docker-credential-helpers/credentials"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/textfile"
)

const (
	helperPrefix = "docker-credential-"
	podmanFile   = "containers/auth.json"
	// helperTimeout leaves time to unlock a keychain.
	helperTimeout = time.Minute
	// maxSettingsBytes is for Docker's config, and for a file of certificates.
	maxSettingsBytes = 16 << 20
	// identityTokenUser is the user name by which a helper says that the secret is a refresh token.
	identityTokenUser = "<token>"
)

// credential is what oc shows to a registry. Its zero value is anonymous.
type credential struct {
	authn.AuthConfig
	// source is the file, the variable or the helper that it came from.
	source string
	// trouble is why none could be had. It matters only once the registry
	// refuses, so that a missing helper does not stop an anonymous pull.
	trouble error
}

func (c *credential) anonymous() bool { return c.AuthConfig == authn.AuthConfig{} }

func (c *credential) refused(host, doing, said string) error {
	switch {
	case c == nil || c.anonymous() && c.trouble == nil:
		return problem.New(problem.Refused, "cannot %s without logging in (%s)", doing, said).
			Hint("run `oc runtime login %s`, and check the repository's name", host)
	case c.trouble != nil:
		return problem.New(problem.Refused, "cannot %s without logging in, and %w", doing, c.trouble)
	case c.source == "":
		return problem.New(problem.Refused, "%s does not accept that password for %s (%s)", host, c.Username, said).
			Hint("check both; many registries want an access token in place of the account's password")
	}
	return problem.New(problem.Refused, "cannot %s: the credentials of %s from %s were refused (%s)", doing, cmp.Or(c.Username, "a token"), c.source, said).
		Hint("run `oc runtime login %s` again, and check that this user has access to the repository", host)
}

// dockerConfig is the part of Docker's config.json that is about credentials. Podman's auth.json has the same form.
type dockerConfig struct {
	Auths       map[string]json.RawMessage `json:"auths"`
	CredsStore  string                     `json:"credsStore"`
	CredHelpers map[string]string          `json:"credHelpers"`

	path string
	// whole is the file as it was, so that what oc does not know is kept.
	whole map[string]json.RawMessage
}

func (c *Client) dockerDir() string {
	return cmp.Or(c.getenv("DOCKER_CONFIG"), under(c.getenv("HOME"), ".docker"))
}

// readConfig takes a file that is absent for an empty one. variable is how the user can name another.
func readConfig(path, variable string) (*dockerConfig, error) {
	text, err := textfile.ReadLoose(path, maxSettingsBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Local, "the stored credentials cannot be read: %w", err).
			Hint("%s, or point %s elsewhere", cmp.Or(problem.HintOf(err), "fix the file's permissions"), variable)
	}
	return parseConfig(text, path, variable)
}

func parseConfig(text, path, variable string) (*dockerConfig, error) {
	config, raw := &dockerConfig{path: path}, []byte(cmp.Or(strings.TrimSpace(text), "{}"))
	if err := cmp.Or(json.Unmarshal(raw, config), json.Unmarshal(raw, &config.whole)); err != nil {
		return nil, problem.New(problem.Local, "%s is malformed: %w", path, err).Hint("correct it, or set %s to something else", variable)
	}
	return config, nil
}

// serverKey is the name under which Docker files a registry's credentials.
func serverKey(registry name.Registry) string {
	if registry.RegistryStr() == name.DefaultRegistry {
		return authn.DefaultAuthKey
	}
	return registry.RegistryStr()
}

// helper returns the program that keeps a server's credentials, or "" if the file does.
func (d *dockerConfig) helper(server string) string {
	suffix, specific := d.CredHelpers[server]
	if !specific {
		suffix = d.CredsStore
	}
	if suffix == "" {
		return ""
	}
	return helperPrefix + suffix
}

// credential returns the first that is found. Docker's config leads, so that
// what `login` stored wins over a job's read-only DOCKER_AUTH_CONFIG.
func (c *Client) credential(ctx context.Context, repo name.Repository) *credential {
	found := &credential{}
	look := func(config *dockerConfig, err error) {
		if found.anonymous() && err == nil {
			found.AuthConfig, found.source, err = c.lookIn(ctx, config, repo)
		}
		if found.trouble = cmp.Or(found.trouble, err); !found.anonymous() {
			found.trouble = nil
		}
	}
	look(readConfig(under(c.dockerDir(), "config.json"), "DOCKER_CONFIG"))
	look(parseConfig(c.getenv("DOCKER_AUTH_CONFIG"), "DOCKER_AUTH_CONFIG", "DOCKER_AUTH_CONFIG"))
	look(readConfig(cmp.Or(c.getenv("REGISTRY_AUTH_FILE"), under(c.getenv("XDG_RUNTIME_DIR"), podmanFile)), "REGISTRY_AUTH_FILE"))
	look(readConfig(under(cmp.Or(c.getenv("XDG_CONFIG_HOME"), under(c.getenv("HOME"), ".config")), podmanFile), "XDG_CONFIG_HOME"))
	return found
}

// under names nothing if there is no folder.
func under(dir, path string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, path)
}

func (c *Client) lookIn(ctx context.Context, config *dockerConfig, repo name.Repository) (auth authn.AuthConfig, source string, err error) {
	if helper := config.helper(serverKey(repo.Registry)); helper != "" {
		auth, err = c.askHelper(ctx, helper, serverKey(repo.Registry))
		return auth, helper, err
	}
	key, found := config.keyFor(repo)
	// The decoder's error is left out, as it may quote the secret.
	if found && json.Unmarshal(config.Auths[key], &auth) != nil {
		return authn.AuthConfig{}, "", problem.New(problem.Local, "the entry for %s in %s is malformed", key, config.path).
			Hint("run `oc runtime login %s` to replace it", repo.RegistryStr())
	}
	return auth, config.path, nil
}

// keyFor prefers the nearest namespace, which podman can file an entry under. Older tools use a URL.
func (d *dockerConfig) keyFor(repo name.Repository) (key string, found bool) {
	hosts := []string{repo.RegistryStr()}
	if repo.RegistryStr() == name.DefaultRegistry {
		hosts = append(hosts, "docker.io")
	}
	var keys []string
	for namespace := repo.RepositoryStr(); namespace != "."; namespace = path.Dir(namespace) {
		keys = append(keys, hosts[len(hosts)-1]+"/"+namespace)
	}
	for _, key := range slices.Concat(keys, []string{serverKey(repo.Registry)}, slices.Sorted(maps.Keys(d.Auths))) {
		if _, ok := d.Auths[key]; ok && slices.Contains(hosts, credentials.ConvertToHostname(key)) {
			return key, true
		}
	}
	return "", false
}

func (c *Client) askHelper(ctx context.Context, helper, server string) (authn.AuthConfig, error) {
	output, err := c.runHelper(ctx, helper, helpers.ActionGet, []byte(server))
	if helpers.IsErrCredentialsNotFoundMessage(string(output)) {
		return authn.AuthConfig{}, nil
	} else if err != nil {
		return authn.AuthConfig{}, err
	}
	var found helpers.Credentials
	if json.Unmarshal(output, &found) != nil {
		return authn.AuthConfig{}, problem.New(problem.Local, "the credential helper %s did not answer in JSON", helper).Hint("reinstall it")
	}
	if found.Username == identityTokenUser {
		return authn.AuthConfig{IdentityToken: found.Secret}, nil
	}
	return authn.AuthConfig{Username: found.Username, Password: found.Secret}, nil
}

func (c *Client) runHelper(ctx context.Context, helper, action string, input []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	var output bytes.Buffer
	err := proc.Run(ctx, proc.Spec{Argv: []string{helper, action}, Env: c.environ, Stdin: bytes.NewReader(input), Stdout: &output})
	if errors.Is(err, exec.ErrNotFound) {
		return nil, problem.New(problem.Local, "the credential helper %s is not installed", helper).
			Hint("put it on PATH, or take it out of credsStore and credHelpers in %s", filepath.Join(c.dockerDir(), "config.json"))
	} else if err != nil {
		// A helper prints its complaint on stdout, but JSON there could be credentials.
		if complaint := strings.TrimSpace(output.String()); complaint != "" && !strings.Contains(complaint, "{") {
			err = fmt.Errorf("%w: %.200s", err, complaint)
		}
		return output.Bytes(), problem.New(problem.Local, "the credential helper %s failed: %w", helper, err).Hint("unlock its store or sign in to it, and try again")
	}
	return output.Bytes(), nil
}
