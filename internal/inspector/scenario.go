package inspector

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/recording"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/scenario"
)

type scenarioView struct {
	// Dir is the folder that it is saved in, and Text what is proposed.
	Dir, Text string
	Warnings  []string
	// Saved names a scenario that has just been, and Testable means that the inspector's tests include it.
	Saved    string
	Testable bool
}

// scenarioDir is the one that `test` plays for the session's runtime.
func scenarioDir(origin store.Origin) string {
	dir := "."
	if origin.Dir != "" && project.Exists(origin.Dir) {
		dir = origin.Dir
	}
	return filepath.Join(fsutil.RealPath(dir), scenario.FolderName)
}

func scenarioPane(v *visit) (any, error) {
	view := &scenarioView{Dir: scenarioDir(v.Session.Origin), Saved: v.query("saved")}
	if view.Saved != "" {
		view.Testable = view.Dir == scenarioDir(store.Origin{Dir: v.Desk.Target})
		_, err := os.Stat(filepath.Join(view.Dir, filepath.Base(view.Saved)+".yaml"))
		return view, err
	}
	if v.Session.Extent.Ended == 0 {
		return nil, nil
	}
	whole := *v.Session.Reader
	whole.MaxBody = 0
	warn := func(warning string) { view.Warnings = append(view.Warnings, warning) }
	exported, err := recording.Export(v.request.Context(), &whole, warn)
	if err != nil {
		return nil, err
	}
	view.Text, err = exported.In(view.Dir).Encode("the scenario")
	if len(view.Text) > downloadBytes {
		return nil, problem.New(problem.Local, "the scenario is too long to edit here").Hint("`oc runtime sessions export %s` prints it", whole.ID)
	}
	recording.WarnOfMasks(view.Text, warn)
	return view, err
}

func (s *Server) saveScenario(r *http.Request) (string, error) {
	session, err := s.openStored(r.Context(), r.PathValue("id"))
	if err != nil {
		return "", err
	}
	defer session.Close() // it is only read
	name, err := scenario.Add(scenarioDir(session.Origin), r.PostFormValue("name"), r.PostFormValue("text"))
	return sessionPath(session.ID) + "/scenario?saved=" + url.QueryEscape(name), err
}
