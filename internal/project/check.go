package project

import (
	"cmp"
	"path"
	"regexp"
	"strconv"

	"github.com/Masterminds/semver/v3"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

var (
	// A name becomes a path component of an OCI repository, so it has that grammar.
	namePattern = regexp.MustCompile(`^[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*$`)
	hostPattern = regexp.MustCompile(`^(\*\.)?[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?(:[0-9]{1,5})?$`)
)

const (
	maxNameLength = 63
	// maxVersionLength is the longest OCI tag.
	maxVersionLength = 128
)

// CheckVersion reports whether text can be a runtime's version.
func CheckVersion(text string) error {
	if len(text) > maxVersionLength {
		return problem.New(problem.Local, "the version is longer than %d characters", maxVersionLength).Hint("shorten it, so that it can be a tag")
	}
	if _, err := semver.StrictNewVersion(text); err != nil {
		return problem.New(problem.Local, "version %q is not a semantic version", text).
			Hint("write three numbers with no leading v, such as 0.1.0 or 1.2.0-rc.1")
	}
	return nil
}

func (c *Config) check(file *yamlfile.File) error {
	return cmp.Or(
		c.checkRequired(file),
		c.checkIdentity(file),
		c.checkEnv(file),
		c.Agent.check(file),
		c.Hands.check(file),
		c.Gateway.check(file),
		c.Image.check(file),
		c.Release.check(file),
	)
}

func (c *Config) checkRequired(file *yamlfile.File) error {
	for _, required := range []struct {
		key, example string
		missing      bool
	}{
		{"name", "reviewer", c.Name == ""},
		{"version", "0.1.0", c.Version == ""},
		{"contract_version", strconv.Quote(contract.Version), c.ContractVersion == ""},
		{"sdk", "claude", c.SDK == ""},
		{"command", "[node, dist/server.js]", len(c.Command) == 0 || c.Command[0] == ""},
	} {
		if required.missing {
			return file.Errorf(required.key, "the required key %q is missing or empty", required.key).
				Hint("add a line such as `%s: %s`", required.key, required.example)
		}
	}
	return nil
}

func (c *Config) checkIdentity(file *yamlfile.File) error {
	if len(c.Name) > maxNameLength || !namePattern.MatchString(c.Name) {
		return file.Errorf("name", "name %.80q cannot name an image", c.Name).
			Hint("use up to %d lower-case letters and digits, with \"-\", \"_\" or \".\" between them", maxNameLength)
	}
	if err := CheckVersion(c.Version); err != nil {
		return file.Errorf("version", "%w", err)
	}
	return cmp.Or(
		yamlfile.OneOf(file, "contract_version", &c.ContractVersion, contract.Version),
		yamlfile.OneOf(file, "sdk", &c.SDK, contract.SDKClaude, contract.SDKCodex, contract.SDKPi, contract.SDKCustom),
	)
}

func (a *Agent) check(file *yamlfile.File) error {
	for _, limit := range []struct {
		key   string
		value int64
	}{{"agent.max_turns", int64(a.MaxTurns)}, {"agent.turn_seconds", int64(a.TurnSeconds)}, {"agent.token_limit", a.TokenLimit}} {
		if limit.value < 1 && file.Has(limit.key) {
			return file.Errorf(limit.key, "%s cannot be %d", limit.key, limit.value).Hint("give 1 or more, or remove the line")
		}
	}
	if a.Skills != "" && path.Clean(a.Skills) == "." {
		return file.Errorf("agent.skills", "agent.skills cannot be the project's own folder").Hint("give the skills a folder of their own, such as skills")
	}
	for i := range a.Tools {
		if err := yamlfile.OneOf(file, "agent.tools."+strconv.Itoa(i), &a.Tools[i], contract.Tools()...); err != nil {
			return err
		}
	}
	return yamlfile.OneOf(file, "agent.reasoning_effort", &a.ReasoningEffort, EffortAuto, EffortOff, EffortLow, EffortHigh, EffortMax)
}

func (h *Hands) check(file *yamlfile.File) error {
	if h.Filesystem == "" {
		return nil
	}
	return yamlfile.OneOf(file, "hands.filesystem", &h.Filesystem, FilesystemReadOnly, FilesystemWorkspaceWrite, FilesystemFull)
}

func (g *Gateway) check(file *yamlfile.File) error {
	for i, host := range g.AllowHosts {
		if !hostPattern.MatchString(host) {
			return file.Errorf("gateway.allow_hosts."+strconv.Itoa(i), "%.80q is not a host", host).
				Hint("write a name such as api.example.com, api.example.com:8443 or \"*.example.com\", with no scheme or path")
		}
	}
	return nil
}
