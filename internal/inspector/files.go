package inspector

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

// shownFileBytes is a little less than a page shows of a text, so that the page does not cut it again.
const shownFileBytes = 200 << 10

type filesView struct {
	store.File
	// Place is "workspace" or "checkpoint", and Path is inside it.
	Place, Path string
	// Above are the folders that lead to it, from the outermost.
	Above []string
	Text  string
	// Binary means that the file has no Text, and Cut that this is only its start.
	Binary, Cut bool
	Problem     error
}

func filesPane(v *visit) (any, error) {
	view := &filesView{Place: v.request.PathValue("place"), Path: path.Join(".", path.Clean("/"+v.query("path")))}
	for dir := path.Dir(view.Path); dir != "."; dir = path.Dir(dir) {
		view.Above = slices.Insert(view.Above, 0, dir)
	}
	switch view.Place {
	case "workspace":
		view.File, view.Problem = v.Session.InWorkspace(view.Path, shownFileBytes)
	case "checkpoint":
		view.File, view.Problem = v.Session.InCheckpoint(v.request.Context(), view.Path, shownFileBytes)
	default:
		return nil, problem.New(problem.Local, "a session has no files called %s", view.Place).Hint("it has a workspace and a checkpoint")
	}
	if errors.Is(view.Problem, fs.ErrNotExist) {
		view.Problem = problem.New(problem.Local, "the %s has no %s", view.Place, view.Path)
	} else if cause, ok := errors.AsType[*fs.PathError](view.Problem); ok && view.Place == "workspace" {
		view.Problem = problem.New(problem.Local, "%s cannot be shown: %w", view.Path, cause.Err).Hint("the inspector reads only what is inside the workspace, and open to you")
	}
	text, err := textfile.Start(view.Start)
	view.Cut = view.Mode.IsRegular() && int64(len(view.Start)) < view.Size
	if view.Cut {
		text = string(v.server.secrets.WholeEnd([]byte(text)))
	}
	view.Text, view.Binary = text, err != nil
	return view, nil
}

// Child is the path of one of a folder's entries.
func (f *filesView) Child(name string) string { return path.Join(f.Path, name) }

// Base is the last name in a path.
func (*filesView) Base(name string) string { return path.Base(name) }
