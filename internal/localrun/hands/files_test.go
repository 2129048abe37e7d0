package hands

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/testkit"
)

func testFiles(t *testing.T, b testBox) {
	const content = "\x00\xff\r\n\x1e no newline"
	want := []Entry{}
	for _, name := range []string{"-n", ".hidden", "a b\n$(é)'*\\"} {
		if err := b.Write(t.Context(), "files/"+name, []byte(content)); err != nil {
			t.Fatal(err)
		}
		if got, err := b.read("/workspace/files/" + name); got != content || err != nil {
			t.Errorf("%q holds %q, %v", name, got, err)
		}
		want = append(want, Entry{Name: name, Size: int64(len(content)), Path: "/workspace/files/" + name})
	}
	got, err := b.List(t.Context(), "files")
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("List: %v (-want +got):\n%s", err, diff)
	}

	b.sh("mkdir -p many/empty; cd many; for i in {1..1200}; do : >$i; done")
	if got, err := b.List(t.Context(), "many"); err != nil || len(got) != 1201 || !got[1200].IsDir {
		t.Errorf("listed %d entries, %v", len(got), err)
	}
	if got, err := b.List(t.Context(), "many/empty"); err != nil || got == nil || len(got) != 0 {
		t.Errorf("an empty folder has %v, %v", got, err)
	}

	if err := b.Write(t.Context(), "/workspace/large", make([]byte, 16<<20)); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(filepath.Join(b.workspace, "large"))
	if err != nil || info.Size() != 16<<20 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		t.Errorf("on the host the file is %+v, %v", info, err)
	}
	if err := b.Write(t.Context(), "large", nil); err != nil || b.sh("cat /workspace/large") != "" {
		t.Errorf("the file was not emptied: %v", err)
	}
}

func testFileErrors(t *testing.T, b testBox) {
	b.sh("mkdir bad; cd bad; mkfifo fifo; ln -s /dev/zero zero; : >file; : >huge")
	if err := os.Truncate(filepath.Join(b.workspace, "bad", "huge"), 1<<30); err != nil {
		t.Fatal(err)
	}
	read := func(name string) error { return b.Read(t.Context(), name, io.Discard) }
	list := func(name string) error { _, err := b.List(t.Context(), name); return err }
	write := func(name string) error { return b.Write(t.Context(), name, make([]byte, 1<<20)) }

	wantError(t, read("bad/missing"), "cannot read bad/missing: no such file")
	wantError(t, read("bad"), "it is a directory")
	wantError(t, read("bad/fifo"), "not a regular file")
	wantError(t, read("bad/zero"), "cannot read bad/zero")
	wantError(t, read("bad/huge"), "larger than 64 MB")
	wantError(t, read(""), "a path must have")
	wantError(t, write("a\x00b"), "NUL")
	wantError(t, write("bad/fifo"), "not a regular file")
	wantError(t, write("bad/new/"), "slash")
	wantError(t, write("bad/file/a/b"), "not a directory")
	wantError(t, list("bad/missing"), "no such directory")
	wantError(t, list("bad/file"), "not a directory")
}

func testLinksToHost(t *testing.T, b testBox) {
	outside := t.TempDir()
	testkit.WriteFiles(t, outside, map[string]string{"secret": "dummy"})
	b.sh("ln -s " + shellQuote(outside) + " out; ln -s " + shellQuote(outside+"/new") + " dangling; echo in >in; ln -s /workspace/in inward")
	for _, name := range []string{"out/secret", outside + "/secret", "/workspace/../../../../../.." + outside + "/secret"} {
		if got, err := b.read(name); err == nil {
			t.Errorf("read %q from %s", got, name)
		}
	}
	if got, err := b.List(t.Context(), "out"); err == nil {
		t.Errorf("listed %v", got)
	}
	for _, name := range []string{"out/new", "dangling"} {
		wantError(t, b.Write(t.Context(), name, nil), "cannot write")
	}
	if entries, _ := os.ReadDir(outside); len(entries) != 1 {
		t.Errorf("the host's folder now holds %v", entries)
	}
	if got, err := b.read("inward"); got != "in\n" {
		t.Errorf("a link within the workspace gave %q, %v", got, err)
	}
}
