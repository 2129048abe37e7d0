package relocate

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/testkit"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// The old home reads the same in Claude's names and in pi's, and the new one does not.
func move(t *testing.T, dir string) {
	check(State(t.Context(), dir, map[string]string{"/home/sandbox": "/u/.oc/ses_1", "/same": "/same"}))
}

func TestAPathMovesAndASentenceStays(t *testing.T) {
	for text, want := range map[string]string{
		`{"cwd":"/home/sandbox","a":["/home/sandbox/x"]}`:     `{"cwd":"/u/.oc/ses_1","a":["/u/.oc/ses_1/x"]}`,
		"/home/sandbox/a\n/home/sandbox\r\n/home/sandbox":     "/u/.oc/ses_1/a\n/u/.oc/ses_1\r\n/u/.oc/ses_1",
		`{"file":"/home/sandbox/s/--home-sandbox--/a.jsonl"}`: `{"file":"/u/.oc/ses_1/s/--u-.oc-ses_1--/a.jsonl"}`,
		`{"text":"see /home/sandbox/a, \"/home/sandbox/b\""}`: "",
		`["/home/sandbox2/a","/x/home/sandbox/a"]`:            "",
		"/home/sandbox/a\x00":                                 "",
		"/home/sandbox/a\xff":                                 "",
	} {
		dir, then := t.TempDir(), time.Unix(1e9, 0)
		path := filepath.Join(dir, "file")
		check(errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chmod(path, 0o466), os.Chtimes(path, then, then)))
		if move(t, dir); want == "" {
			want = text
		}
		if got, info := must(os.ReadFile(path)), must(os.Stat(path)); string(got) != want || info.Mode() != 0o466 || !info.ModTime().Equal(then) {
			t.Errorf("got %q, %v, %v\nwant %q, with its mode and time", got, info.Mode(), info.ModTime(), want)
		}
	}
}

func TestNamesAndLinksMove(t *testing.T) {
	dir, outside := filepath.Join(t.TempDir(), "-home-sandbox"), t.TempDir()
	testkit.WriteFiles(t, outside, map[string]string{"file": "/home/sandbox/a"})
	testkit.WriteFiles(t, dir, map[string]string{
		"claude/-home-sandbox--oc/-home-sandbox.lock": "", "pi/--home-sandbox-.oc--/a": "",
		"both/-home-sandbox/old": "", "both/-u--oc-ses-1/new": "",
	})
	links := map[string]string{
		"/home/sandbox": "/u/.oc/ses_1", "/home/sandbox/claude/-home-sandbox--oc": "/u/.oc/ses_1/claude/-u--oc-ses-1--oc",
		"pi/--home-sandbox-.oc--/a": "pi/--u-.oc-ses_1-.oc--/a", outside: outside, outside + "/file": outside + "/file",
	}
	paths := map[string]string{}
	for target := range links {
		paths[target] = filepath.Join(dir, strings.Repeat("l", len(paths)+1))
		check(os.Symlink(target, paths[target]))
	}
	move(t, dir)
	for _, name := range []string{"claude/-u--oc-ses-1--oc/-u--oc-ses-1.lock", "pi/--u-.oc-ses_1-.oc--/a", "both/-home-sandbox/old", "both/-u--oc-ses-1/new"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Error(err)
		}
	}
	for target, want := range links {
		if got := must(os.Readlink(paths[target])); got != want {
			t.Errorf("the link to %s leads to %s", target, got)
		}
	}
	if got := must(os.ReadFile(filepath.Join(outside, "file"))); string(got) != "/home/sandbox/a" {
		t.Errorf("a file outside has become %s", got)
	}
}

func TestAPathMovesOnceWhenOneHomeIsInsideAnother(t *testing.T) {
	m := newMover(map[string]string{"/home/sandbox": "/home/sandbox/new", "/home/sandbox/old": "/home/sandbox/new"})
	if got := m.text("/home/sandbox/a\n/home/sandbox/old/b"); got != "/home/sandbox/new/a\n/home/sandbox/new/b" {
		t.Errorf("got %q", got)
	}
}

func TestADatabaseMovesWholeOrNotAtAll(t *testing.T) {
	const (
		rows = `PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
			CREATE TABLE moved (id INTEGER, "a ""b" TEXT PRIMARY KEY, was) WITHOUT ROWID; CREATE VIEW v AS SELECT * FROM moved;
			INSERT INTO moved VALUES (1, '/home/sandbox', '{"root":"/home/sandbox/a"}'), (2, '/home/sandbox2', CAST('/home/sandbox' AS BLOB)), (3, 'in /home/sandbox/a', 7);`
		unmoved = `|/home/sandbox2 /home/sandbox|in /home/sandbox/a 7`
		before  = `/home/sandbox {"root":"/home/sandbox/a"}` + unmoved
		after   = `/u/.oc/ses_1 {"root":"/u/.oc/ses_1/a"}` + unmoved
	)
	for more, want := range map[string]string{
		"": after,
		"PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES ('table', 'x', 'x', 0, 'CREATE VIRTUAL TABLE x USING absent(a)')": after,
		"CREATE TRIGGER t BEFORE UPDATE OF was ON moved BEGIN SELECT absent(); END":                                                      before,
	} {
		// The copy is as a killed brain leaves it, with its rows still in the log.
		source, dir := t.TempDir(), filepath.Join(t.TempDir(), "a ?#%20")
		db := must(sql.Open("sqlite", filepath.Join(source, "state")))
		must(db.Exec(rows + more))
		check(errors.Join(os.CopyFS(dir, os.DirFS(source)), db.Close()))
		move(t, dir)

		source = filepath.Join(source, "back")
		check(os.Rename(dir, source))
		db = must(sql.Open("sqlite", filepath.Join(source, "state")+"?_pragma=synchronous(OFF)"))
		var got string
		check(errors.Join(db.QueryRow(`SELECT group_concat("a ""b" || ' ' || was, '|' ORDER BY id) FROM moved`).Scan(&got), db.Close()))
		if got != want {
			t.Errorf("with %q\ngot  %s\nwant %s", more, got, want)
		}
	}
}

func TestAMoveCanBeCancelled(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"a": ""})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := State(ctx, dir, map[string]string{"/a": "/b"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
