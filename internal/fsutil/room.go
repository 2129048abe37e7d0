package fsutil

import (
	"cmp"
	"math"
	"os"
	"syscall"
)

// ReservedBytes are what a turn needs free to be logged and checkpointed.
const ReservedBytes = 8 << 20

// Room is how many bytes the disk of dir takes before it is down to its reserve.
func Room(dir string) int64 {
	const reservedFiles = 100
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return math.MaxInt32 // a write will tell
	}
	if disk.Files > 0 && disk.Ffree < reservedFiles {
		return 0
	}
	return max(0, int64(disk.Bavail*uint64(disk.Bsize))-ReservedBytes)
}

// TryWriting writes a file of so many bytes in dir, and leaves none. A full disk may still take an empty one.
func TryWriting(dir string, bytes int) error {
	probe, err := os.CreateTemp(dir, ".oc-")
	if err != nil {
		return err
	}
	unlinkErr := os.Remove(probe.Name())
	_, err = probe.Write(make([]byte, bytes))
	return cmp.Or(err, unlinkErr, probe.Close())
}
