package dev

import (
	"github.com/oc-runtime/oc/internal/skills"
)

// describeSkills is the same for two readings of a folder only if nothing in it was saved between them.
func describeSkills(bundle *skills.Bundle, err error) string {
	if err != nil {
		return err.Error()
	}
	return bundle.Digest()
}

// takeSavedSkills gives the session the folder's skills, if that has changed since it was last read.
// A bundle is small, so it is compared whole, and a save counts whenever it was made.
func (d *Driver) takeSavedSkills() (changed bool, err error) {
	if d.target.Project == nil {
		return false, nil
	}
	bundle, err := d.target.LoadSkills()
	before := d.savedSkills
	switch d.savedSkills = describeSkills(bundle, err); {
	case d.savedSkills == before:
		return false, nil
	case err != nil:
		return false, err
	}
	d.noticef("the skills changed")
	return true, d.session.SetSkills(bundle)
}
