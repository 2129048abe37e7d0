package project

import (
	"path/filepath"
	"strings"

	"github.com/oc-runtime/oc/internal/yamlfile"
)

// Release says what a version needs, besides a passing report, before a channel may point at it.
type Release struct {
	// Strict and Deep ask for a report that was made with those flags.
	Strict bool   `yaml:"strict"`
	Deep   bool   `yaml:"deep"`
	Verify Signer `yaml:"verify"`
}

// Signer is a public key, or else whom a keyless signature's certificate must name. The zero value is nobody.
type Signer struct {
	Key      string `yaml:"key"`
	Identity string `yaml:"identity"`
	Issuer   string `yaml:"issuer"`
}

// KeyFrom returns the key as cosign takes it in any folder. What has a scheme names a key service, and is no path.
func (s Signer) KeyFrom(dir string) string {
	if s.Key == "" || filepath.IsAbs(s.Key) || strings.Contains(s.Key, "://") {
		return s.Key
	}
	return filepath.Join(dir, s.Key)
}

// check refuses an empty verify too, which would let every version through.
func (r Release) check(file *yamlfile.File) error {
	v := r.Verify
	byKey, keyless := v.Key != "" && v.Identity == "" && v.Issuer == "", v.Key == "" && v.Identity != "" && v.Issuer != ""
	if byKey || keyless || !file.Names("release.verify") {
		return nil
	}
	return file.Errorf("release.verify", "release.verify needs either a key, or an identity with its issuer").
		Hint("write `verify: {key: cosign.pub}` or `verify: {identity: you@example.com, issuer: https://accounts.google.com}`")
}
