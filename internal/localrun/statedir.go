package localrun

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/skills"
)

// errSkills marks a failure to lay out the state directory.
var errSkills = errors.New("the skills cannot be delivered")

// layOutState gives the state directory what the production adapter keeps there, if the
// rig has a bundle. It reports whether the link to that has changed, which a brain must restart for.
func (r *Rig) layOutState() (changed bool, err error) {
	if r.Skills == nil {
		return false, nil
	}
	err = r.inStateDir(func(state *os.Root) (err error) {
		if info, err := state.Stat(contract.JournalName); err == nil && !info.IsDir() {
			return problem.New(problem.Runtime, "state_dir/%s is a file", contract.JournalName).Hint(JournalFix)
		}
		err = errors.Join(state.MkdirAll(contract.JournalName, 0o700), state.MkdirAll(contract.SpoolName, 0o700),
			state.WriteFile(contract.DigestName, []byte(r.Skills.Digest()), 0o600))
		for _, name := range []string{contract.LogName, contract.LockName, contract.PIDName} {
			if _, absent := state.Lstat(name); absent != nil {
				err = errors.Join(err, state.WriteFile(name, nil, 0o600))
			}
		}
		if link := contract.SkillsLink(r.options.Config.SDK); link != "" && err == nil {
			changed, err = r.linkSkills(state, link)
		}
		return err
	})
	if err != nil {
		return false, problem.New(problem.KindOf(err), "%w: %w", errSkills, err)
	}
	return changed, nil
}

// inStateDir follows no link out of the brain's home, where the brain could have put one.
func (r *Rig) inStateDir(work func(*os.Root) error) error {
	if err := os.MkdirAll(r.Home, 0o700); err != nil {
		return err
	}
	home, err := os.OpenRoot(r.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := home.MkdirAll(contract.StateDirInHome, 0o700); err != nil {
		return err
	}
	state, err := home.OpenRoot(contract.StateDirInHome)
	if err != nil {
		return err
	}
	defer state.Close()
	return work(state)
}

func (r *Rig) linkSkills(state *os.Root, link string) (changed bool, err error) {
	version := path.Join(contract.SkillsRootName, cmp.Or(r.Skills.Digest(), "_empty"))
	target := path.Join(r.brainStateDir(), version)
	current, _ := state.Readlink(link) // what is no link is replaced
	if _, err := state.Stat(version); err == nil && current == target {
		return false, nil
	}
	if info, err := state.Lstat(link); err == nil && info.IsDir() {
		return false, problem.New(problem.Runtime, "state_dir/%s is a folder", link).Hint("leave that path to the platform, which puts a link there")
	}
	if err := errors.Join(fsutil.RemoveIn(state, contract.SkillsRootName), state.MkdirAll(path.Dir(link), 0o700), unpack(state, version, r.Skills)); err != nil {
		return false, err
	}
	next := path.Join(contract.SkillsRootName, ".next")
	if err := state.Symlink(target, next); err != nil {
		return false, err
	}
	return true, state.Rename(next, link)
}

func unpack(state *os.Root, dir string, bundle *skills.Bundle) error {
	err := state.MkdirAll(dir, 0o755)
	for _, file := range bundle.Files {
		name, mode := path.Join(dir, file.Path), fs.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		err = cmp.Or(err, state.MkdirAll(path.Dir(name), 0o755), state.WriteFile(name, []byte(file.Text), mode), state.Chmod(name, mode))
	}
	return err
}

func (r *Rig) notePID(pid int) error {
	if r.Skills == nil {
		return nil
	}
	return r.inStateDir(func(state *os.Root) error { return state.WriteFile(contract.PIDName, []byte(strconv.Itoa(pid)), 0o600) })
}
