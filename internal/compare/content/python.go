package content

import (
	"io"
	"path"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// readPythonRecord learns a package's files, which lie beside its dist-info folder under any name.
func (l *listing) readPythonRecord(name string, content io.Reader) error {
	distInfo := path.Dir(name)
	files, err := tree.ReadRecord(content)
	for _, listed := range files {
		file := listed.In(path.Dir(distInfo))
		if err := l.charge(file); err != nil {
			return err
		}
		l.installedBy[file] = distInfo
	}
	return err
}
