package fsutil

import (
	"math"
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
