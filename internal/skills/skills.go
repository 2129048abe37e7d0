// Package skills reads an agent's folder of skills into the bundle that the platform would deliver.
package skills

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
)

// The platform's limits for a whole bundle.
const (
	MaxFiles = 64
	MaxBytes = 256 << 10
)

// ManifestName is the file that makes a folder a skill.
const ManifestName = "SKILL.md"

// Bundle is a session's skills. The zero value holds none.
type Bundle struct {
	// Files are in the order of their paths.
	Files []File `json:"files"`
}

// File is a part of a skill. Its path has slashes, and starts with the skill's name.
type File struct {
	Path       string `json:"path"`
	Executable bool   `json:"executable,omitempty"`
	Text       string `json:"text"`
}

// Skill is what a model is told before it opens one.
type Skill struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Unlisted is "true", quoted or not, to ask the SDK not to tell the model.
	Unlisted string `yaml:"disable-model-invocation"`
	// Other holds the keys that only some SDKs know.
	Other map[string]any `yaml:",inline"`
}

// Skills reads the front matter of each. Load has refused what cannot be read.
func (b *Bundle) Skills() (skills []Skill) {
	for _, file := range b.Files {
		if !file.isManifest() {
			continue
		}
		if skill, err := file.readManifest(file.Path); err == nil {
			skills = append(skills, skill)
		}
	}
	return skills
}

func (f File) isManifest() bool { return f.Path == path.Join(f.skillName(), ManifestName) }

func (f File) skillName() string {
	name, _, _ := strings.Cut(f.Path, "/")
	return name
}

// Digest names the content. It is empty if there is none, or no bundle.
func (b *Bundle) Digest() string {
	if b == nil || len(b.Files) == 0 {
		return ""
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(b.Encode()))
}

const format = 1

type stored struct {
	Format int `json:"format"`
	*Bundle
}

// Encode returns the form in which a session keeps its bundle.
func (b *Bundle) Encode() []byte {
	encoded, _ := json.Marshal(stored{format, b}) // strings and numbers always encode
	return encoded
}

// Decode undoes Encode.
func Decode(encoded []byte) (*Bundle, error) {
	s := stored{Bundle: &Bundle{}}
	err := json.Unmarshal(encoded, &s)
	if s.Format > format {
		return nil, problem.New(problem.Local, "it has format %d, and this oc reads up to %d", s.Format, format).Hint("upgrade oc")
	}
	return s.Bundle, err
}
