package content

import (
	"encoding/csv"
	"errors"
	"io"
	"path"
	"strings"
)

const maxRecordBytes = 16 << 20

func isPythonRecord(name string) bool { return strings.HasSuffix(name, ".dist-info/RECORD") }

// readPythonRecord learns a package's files, which lie beside its dist-info
// folder under any name. Those after a malformed line stay in no package.
func (l *listing) readPythonRecord(name string, content io.Reader) error {
	distInfo := path.Dir(name)
	rows := csv.NewReader(io.LimitReader(content, maxRecordBytes))
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) || errors.As(err, new(*csv.ParseError)) {
			return nil
		} else if err != nil {
			return err
		}
		file := path.Join(distInfo, "..", row[0])
		if err := l.charge(file); err != nil {
			return err
		}
		l.installedBy[file] = distInfo
	}
}

// pythonSource leads from a compiled file, which a RECORD need not list, to its source.
func pythonSource(name string) string {
	folder := path.Dir(name)
	if path.Base(folder) != "__pycache__" {
		return name
	}
	module, _, _ := strings.Cut(path.Base(name), ".")
	return path.Join(folder, "..", module+".py")
}
