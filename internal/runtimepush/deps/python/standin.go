package python

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// standIn is an empty wheel that takes the place of a package that is built on this machine.
// With it the tool decides whether the image needs that package, and builds nothing.
type standIn struct {
	name, version string
	// requires has the Requires-Dist and Provides-Extra lines of its METADATA.
	requires string
}

const standInSummary = "Summary: A stand-in that oc made\n"

func isStandIn(d *distribution) bool { return strings.Contains(d.metadata+"\n", standInSummary) }

func (s standIn) stem() string     { return strings.ReplaceAll(s.name, "-", "_") + "-" + s.version }
func (s standIn) filename() string { return s.stem() + "-py3-none-any.whl" }

func (s standIn) write(dir string) error {
	var wheel strings.Builder
	archive, info := zip.NewWriter(&wheel), s.stem()+".dist-info/"
	for _, member := range [][2]string{
		{"METADATA", fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s%s", s.name, s.version, standInSummary, s.requires)},
		{"WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"},
		{"RECORD", fmt.Sprintf("%sMETADATA,,\n%[1]sWHEEL,,\n%[1]sRECORD,,\n", info)},
	} {
		content, err := archive.Create(info + member[0])
		if err != nil {
			return err
		}
		if _, err := io.WriteString(content, member[1]); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), os.WriteFile(filepath.Join(dir, s.filename()), []byte(wheel.String()), 0o600))
}
