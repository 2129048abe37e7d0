package localrun

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/skills"
)

func (s *Session) skillsPath() string { return filepath.Join(s.log.Dir, "skills.json") }

// pinSkills gives a new session the runtime's bundle, and any other its own.
func (s *Session) pinSkills() error {
	encoded, err := os.ReadFile(s.skillsPath())
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.log.LastSeq() == 0:
		return s.SetSkills(s.options.Skills)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil:
		s.skills, err = skills.Decode(encoded)
	}
	if err != nil {
		return problem.New(problem.Local, "cannot read the session's skills, %s: %w", s.skillsPath(), err)
	}
	return nil
}

// Skills is the session's bundle, or nil if it has never had one.
func (s *Session) Skills() *skills.Bundle { return s.skills }

// SetSkills gives the session another bundle, or none, from the brain's next start.
func (s *Session) SetSkills(bundle *skills.Bundle) error {
	if bundle == nil && s.skills == nil {
		return nil
	} else if bundle == nil {
		bundle = &skills.Bundle{} // which takes the old ones out of the state directory
	}
	if err := fsutil.ReplaceWith(s.skillsPath(), bundle.Encode()); err != nil {
		return err
	}
	if s.skills = bundle; s.Rig() != nil {
		s.Rig().Skills = bundle
	}
	return nil
}
