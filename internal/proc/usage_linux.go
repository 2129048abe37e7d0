package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"
)

// Usage measures the child and its descendants.
func (p *Process) Usage() (usage Usage, _ error) {
	for _, pid := range descendants(p.supervisor.Process.Pid) {
		descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)) // a process may end at any moment
		usage.Processes++
		usage.Files += len(descriptors)
		for line := range bytes.Lines(readProc(pid, "status")) {
			var kilobytes int64
			if name, value, _ := bytes.Cut(line, []byte(":")); string(name) == "RssAnon" || string(name) == "VmSwap" {
				_, _ = fmt.Sscan(string(value), &kilobytes) // the kernel wrote it
			}
			usage.Memory += kilobytes << 10
		}
	}
	return usage, nil
}

// AwaitRest returns once the child has done all that it can with what it was sent, or ctx has ended.
func (p *Process) AwaitRest(ctx context.Context) {
	// One look can miss work that passes from a thread to another.
	const looks = 3
	for resting := 0; resting < looks && ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if resting++; p.working() {
			resting = 0
		}
	}
}

func (p *Process) working() bool {
	for _, pid := range descendants(p.supervisor.Process.Pid) {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // a process may end at any moment
		for _, thread := range threads {
			if state, _ := parseStat(readProc(pid, "task/"+thread.Name()+"/stat")); state == 'R' || state == 'D' {
				return true
			}
		}
	}
	return false
}

// parseStat returns zeroes for a process that is gone.
func parseStat(stat []byte) (state byte, parent int) {
	// The name may hold anything; after it come the state and the parent.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0, 0
	}
	parent, _ = strconv.Atoi(string(fields[1])) // the kernel wrote it
	return fields[0][0], parent
}
