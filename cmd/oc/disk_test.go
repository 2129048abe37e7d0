package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit"
)

// smallDisk mounts a file system of SIZE on DIR, which a command sees only through the script "mounted":
//
//	small-disk DIR SIZE
//	exec sh mounted oc runtime sessions
func smallDisk(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: small-disk DIR SIZE")
	}
	t, dir := storyT(ts), ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(dir, 0o700))
	holder := exec.Command(testkit.Need(t, "unshare"), "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o "size=$1" tmpfs "$0" && echo && read _`, dir, args[1])
	holder.Env = []string{"PATH=" + ts.Getenv("PATH")}
	stdin, _ := holder.StdinPipe()
	stdout, _ := holder.StdoutPipe()
	ts.Check(holder.Start())
	ts.Defer(func() {
		stdin.Close()
		_ = holder.Wait()
	})
	if _, err := bufio.NewReader(stdout).ReadByte(); err != nil {
		testkit.Missing(t, "a tmpfs cannot be mounted here")
	}
	script := fmt.Sprintf("exec %s --target %d --user --preserve-credentials --mount env --chdir=\"$PWD\" \"$@\"\n", testkit.Need(t, "nsenter"), holder.Process.Pid)
	ts.Check(os.WriteFile(ts.MkAbs("mounted"), []byte(script), 0o600))
}
