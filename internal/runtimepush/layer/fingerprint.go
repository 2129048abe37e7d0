package layer

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"time"
)

// Shape identifies all of a layer but the content of its files.
func (s Spec) Shape() string {
	hash := sha256.New()
	var record []byte
	for _, entry := range s.Entries {
		record = append(append(record[:0], entry.Path...), 0)
		record = append(append(record, entry.Link...), 0)
		// What is found in a file depends on whether a package lists it.
		record = append(record, entry.Distribution...)
		record = binary.BigEndian.AppendUint32(record, uint32(entry.Mode))
		hash.Write(binary.BigEndian.AppendUint64(record, uint64(entry.Size)))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Stamps stands for the content of the files as they were listed: if two
// listings have the same shape and stamps, they have the same content.
//
// It is empty if it cannot promise that. A file that changed within a tick of
// the file system's clock before it was listed can change again and keep its stamp.
func (s Spec) Stamps(listed time.Time) string {
	hash := sha256.New()
	var record []byte
	for _, entry := range s.Entries {
		if listed.Sub(time.Unix(0, entry.Stamp.Changed)) < tick(entry.Stamp.Changed) {
			return ""
		}
		record = binary.BigEndian.AppendUint64(record[:0], uint64(entry.Stamp.Modified))
		record = binary.BigEndian.AppendUint64(record, uint64(entry.Stamp.Changed))
		hash.Write(binary.BigEndian.AppendUint64(record, entry.Stamp.Inode))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// tick bounds the step of the clock that gave a time: a kernel's is at most
// 10 ms, and a file system that keeps no fractions may count in two seconds.
func tick(nanoseconds int64) time.Duration {
	if nanoseconds%int64(time.Second) == 0 {
		return 3 * time.Second
	}
	return 50 * time.Millisecond
}
