package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Self returns a path that starts this executable again, even if its file has
// been replaced meanwhile.
func Self() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of descendants that lose theirs,
// so that not even a daemon gets away.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the process group is still killed
}

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killOrphans() {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid != 0 {
			continue
		}
		killed := false
		for _, orphan := range descendants(os.Getpid()) {
			killed = syscall.Kill(orphan, syscall.SIGKILL) == nil || killed
		}
		if !killed {
			return // what is left runs as another user
		}
		_, _ = syscall.Wait4(-1, nil, 0, nil) // the next round looks again
	}
}

// EndAll ends every child that Start has made, for an oc that must exit without
// their owners. They would end with it anyway, but only a moment later.
func EndAll() {
	for giveUp := time.Now().Add(time.Second); time.Now().Before(giveUp); time.Sleep(5 * time.Millisecond) {
		supervisors := slices.DeleteFunc(descendants(os.Getpid()), func(pid int) bool {
			return !bytes.HasPrefix(readProc(pid, "cmdline"), []byte(supervisorName+"\x00"))
		})
		if len(supervisors) == 0 {
			return
		}
		for _, pid := range supervisors {
			send(pid, syscall.SIGTERM)
		}
	}
}

// readProc returns nothing for a process that is gone.
func readProc(pid int, name string) []byte {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // it may end at any moment
	return content
}

func descendants(root int) []int {
	entries, _ := os.ReadDir("/proc") // oc starts its supervisors through /proc, so it is there
	children := map[int][]int{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && inSomeSession(pid) {
			_, parent := parseStat(readProc(pid, "stat"))
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found
}

// inSomeSession cheaply rules out the kernel's threads, which are most of /proc. A supervisor begins a session.
func inSomeSession(pid int) bool {
	session, err := unix.Getsid(pid)
	return err != nil || session != 0
}
