package tree

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

const maxRecordBytes = 16 << 20

// Recorded is a line of the RECORD in which a Python distribution lists its files.
type Recorded struct {
	// Path starts at the folder that holds the dist-info folder.
	Path string
	// Hash, such as sha256=BASE64, may be empty, as may Size.
	Hash, Size string
}

// IsRecord reports whether a file is a distribution's RECORD.
func IsRecord(name string) bool { return strings.HasSuffix(name, ".dist-info/RECORD") }

// ReadRecord stops at a malformed line.
func ReadRecord(content io.Reader) (files []Recorded, err error) {
	rows := csv.NewReader(io.LimitReader(content, maxRecordBytes))
	rows.FieldsPerRecord = -1
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) || errors.As(err, new(*csv.ParseError)) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		row = append(row, "", "")
		files = append(files, Recorded{Path: path.Clean(row[0]), Hash: row[1], Size: row[2]})
	}
}

// FromPrefix is the path from the top of the environment, for a script or a data file.
func (r Recorded) FromPrefix() (name string, outside bool) {
	for name = r.Path; strings.HasPrefix(name, "../"); {
		name = name[len("../"):]
	}
	return name, name != r.Path
}

// In returns where the file is, if the dist-info folder is in site. `pip install --target`
// moves scripts and data files in there too, and leaves the RECORD as it was.
func (r Recorded) In(site string) string {
	if path.Base(site) == "site-packages" {
		return path.Join(site, r.Path)
	}
	name, _ := r.FromPrefix()
	return path.Join(site, name)
}

// PythonSource leads from a compiled file, which a RECORD need not list, to its source.
func PythonSource(name string) string {
	folder := path.Dir(name)
	if path.Base(folder) != "__pycache__" {
		return name
	}
	module, _, _ := strings.Cut(path.Base(name), ".")
	return path.Join(folder, "..", module+".py")
}

// MarkDistributions sets Distribution on each file that a RECORD among them lists.
func (es Entries) MarkDistributions() error {
	var records Entries
	for _, entry := range es {
		if IsRecord(entry.Path) && entry.Size > 0 {
			records = append(records, entry)
		}
	}
	if len(records) == 0 {
		return nil
	}
	// The outermost comes first, and keeps the copies of others that it ships.
	slices.SortStableFunc(records, func(a, b *Entry) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	owners := map[string]string{}
	for _, record := range records {
		site, info := path.Split(path.Dir(record.Path))
		name, _, _ := strings.Cut(info, "-")
		err := record.Read(func(file *os.File) error {
			files, err := ReadRecord(file)
			for _, listed := range files {
				place := listed.In(site)
				owners[place] = cmp.Or(owners[place], site+name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, entry := range es {
		entry.Distribution = cmp.Or(owners[entry.Path], owners[PythonSource(entry.Path)])
	}
	return nil
}
