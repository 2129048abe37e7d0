package node

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
	"github.com/oc-runtime/oc/internal/textfile"
)

// changes turn a folder of the clean install into the project's own. Their paths are the image's.
type changes struct {
	edited, added tree.Entries
	removed       []string
}

func (c changes) none() bool { return len(c.edited)+len(c.added)+len(c.removed) == 0 }

func installScripts() []string { return []string{"preinstall", "install", "postinstall"} }

func hasInstallScript(dir string, manifest monorepo.Manifest) bool {
	_, err := os.Stat(filepath.Join(dir, "binding.gyp"))
	return err == nil && manifest.Gypfile != false || manifest.HasScript(installScripts()...)
}

func (c *comparison) comparePackage(ctx context.Context, p pair, manifest monorepo.Manifest) error {
	name, scripted := nameOf(p.image), hasInstallScript(filepath.Join(c.dir, p.image), manifest)
	if scripted {
		c.scripted = append(c.scripted, p.image)
		for _, program := range monorepo.Strings(manifest.Bin) {
			if c.sites[0].runsScripts() && slices.Contains(c.dropped, path.Join(p.image, program)) {
				c.Refuse(name, "set image.install_scripts to false, deny its script in the package manager's settings, or build on that platform",
					"the install script of %s made its %s a program that cannot run on %s", name, program, c.Platform)
			}
		}
	}
	if !isInstalled(p.here) {
		return nil
	}
	c.compared = true
	if modules, isThere := strings.CutSuffix(p.here, "/"+name); isThere {
		c.modules[pair{strings.TrimSuffix(p.image, "/"+name), modules}] = true
	}
	found, err := c.changesIn(ctx, p, scripted)
	switch target := (project.Target{OS: c.Platform.OS, Arch: c.Platform.Arch}); {
	case err != nil || found.none():
	case scripted && c.sites[0].runsScripts() && target != project.HostTarget():
		var files []string
		for _, file := range slices.Concat(found.edited, found.added) {
			files = append(files, strings.TrimPrefix(file.Path, p.image+"/"))
		}
		c.Warn(name, "%s has other files here than its install script made for %s: %s; if that is a patch, the image lacks it, so build on that platform, "+
			"and if not, list the package under image.allow.dependencies", name, c.Platform, phrase.Some(files))
	default:
		c.Amend(name, slices.Concat(found.edited, found.added), found.removed)
	}
	return err
}

func (c *comparison) changesIn(ctx context.Context, p pair, scripted bool) (found changes, err error) {
	here, err := tree.List(ctx, p.here, unlisted()...)
	if err != nil {
		return changes{}, err
	}
	err = c.Compare(here, func() (same bool, err error) {
		if found, err = c.diff(p, here); err == nil && scripted {
			found, err = c.withoutScriptOutput(found)
		}
		return found.none(), err
	})
	return found, err
}

func (c *comparison) diff(p pair, here tree.Entries) (found changes, err error) {
	present := map[string]bool{}
	// On some shared disks every file is executable.
	manifest := here.Find(p.here[1:] + "/" + monorepo.ManifestName)
	modesCount := manifest == nil || !manifest.Executable()
	for _, file := range here {
		inner := file.Source()[len(p.here):]
		file = file.At(p.image + inner)
		present[file.Path] = true
		clean := c.files.Find(file.Path)
		switch {
		case file.Mode.IsDir():
		case clean == nil:
			if !isUnder(file.Path, c.dropped) && !project.LeftOutByDefault(inner) {
				found.added = append(found.added, c.placed(file))
			}
		default:
			same, err := sameContent(file, clean)
			if err != nil {
				return changes{}, err
			}
			if !same || modesCount && file.Executable() && !clean.Executable() {
				found.edited = append(found.edited, c.placed(file))
			}
		}
	}
	for _, clean := range c.files.Under(p.image) {
		if inner := clean.Path[len(p.image):]; !present[clean.Path] && !clean.Mode.IsDir() && !isUnlisted(inner) {
			found.removed = append(found.removed, clean.Path)
		}
	}
	return found, nil
}

func isUnlisted(inner string) bool {
	return slices.ContainsFunc(strings.Split(inner, "/"), func(name string) bool { return slices.Contains(unlisted(), name) })
}

// unlisted are other packages, and what programs leave in a folder that they have only read.
func unlisted() []string { return []string{"node_modules", ".DS_Store", "__pycache__"} }

// placed marks a link that leaves the context, for the guard to report.
func (c *comparison) placed(file *tree.Entry) *tree.Entry {
	file.Escapes = file.Mode.Type() == fs.ModeSymlink && !filepath.IsLocal(path.Join(path.Dir(file.Path), file.Link))
	return file
}

// withoutScriptOutput is for a package with an install script, whose work for this machine must not pass for a patch.
// Binaries and files that name this folder are taken for the script's. If it has not run for the image,
// so is all that is new, unless a published text has changed too, or a patch names it.
func (c *comparison) withoutScriptOutput(found changes) (changes, error) {
	var err error
	isOutput := func(file *tree.Entry) (output bool) {
		const enough = 1 << 20
		err = errors.Join(err, file.Read(func(content *os.File) error {
			head, err := io.ReadAll(io.LimitReader(content, enough))
			output = bytes.Contains(head, []byte{0}) || bytes.Contains(head, []byte(c.Project.Context()+"/"))
			return err
		}))
		return output
	}
	isLinkOrOutput := func(file *tree.Entry) bool { return !file.Mode.IsRegular() || isOutput(file) }
	patch := changes{edited: slices.DeleteFunc(found.edited, isLinkOrOutput)}
	if len(patch.edited) > 0 || c.sites[0].runsScripts() || c.patchNamesAny(found.added) {
		patch.added = slices.DeleteFunc(found.added, isLinkOrOutput)
	}
	return patch, err
}

func (c *comparison) patchNamesAny(files tree.Entries) bool {
	for _, dir := range []string{c.Project.Dir, c.Project.Root()} {
		patches, _ := fs.Glob(os.DirFS(dir), "patches/*.patch") // the pattern is valid
		for _, patch := range patches {
			text, _ := textfile.ReadLoose(filepath.Join(dir, patch), monorepo.MaxFileBytes) // what cannot be read was not applied
			if slices.ContainsFunc(files, func(file *tree.Entry) bool { return strings.Contains(text, "node_modules/"+nameOf(file.Path)+"\n") }) {
				return true
			}
		}
	}
	return false
}

func sameContent(a, b *tree.Entry) (same bool, err error) {
	if a.Size != b.Size || a.Link != b.Link || a.Mode.Type() != b.Mode.Type() || a.Size == 0 {
		return a.Size == b.Size && a.Link == b.Link && a.Mode.Type() == b.Mode.Type(), nil
	}
	err = a.Read(func(first *os.File) error {
		return b.Read(func(second *os.File) error {
			const most = 256 << 10
			left, right := make([]byte, min(a.Size, most)), make([]byte, min(a.Size, most))
			for rest := a.Size; rest > 0; rest -= most {
				n := min(rest, most)
				_, leftErr := io.ReadFull(first, left[:n])
				_, rightErr := io.ReadFull(second, right[:n])
				if err := errors.Join(leftErr, rightErr); err != nil || !bytes.Equal(left[:n], right[:n]) {
					return err
				}
			}
			same = true
			return nil
		})
	})
	return same, err
}
