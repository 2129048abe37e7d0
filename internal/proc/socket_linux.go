package proc

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Sockets lists the TCP sockets of the child and its descendants, from the
// kernel's tables and without connecting to anything.
func (p *Process) Sockets() ([]Socket, error) {
	inodes := map[string]bool{}
	holderByNamespace := map[string]int{}
	for _, pid := range descendants(p.supervisor.Process.Pid) {
		dir := fmt.Sprintf("/proc/%d", pid)
		descriptors, _ := os.ReadDir(filepath.Join(dir, "fd"))       // a process may end at any moment
		namespace, _ := os.Readlink(filepath.Join(dir, "ns", "net")) // a process may end at any moment
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(filepath.Join(dir, "fd", descriptor.Name())) // a descriptor may close at any moment
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				inodes[strings.TrimSuffix(inode, "]")] = true
				if _, known := holderByNamespace[namespace]; !known {
					holderByNamespace[namespace] = pid
				}
			}
		}
	}
	var sockets []Socket
	for _, pid := range holderByNamespace {
		for _, name := range []string{"tcp", "tcp6"} {
			// A table is missing when the process has just ended, or IPv6 is off.
			sockets = append(sockets, parseSocketTable(string(readProc(pid, "net/"+name)), inodes)...)
		}
	}
	return sockets, nil
}

func parseSocketTable(table string, inodes map[string]bool) []Socket {
	const localColumn, stateColumn, inodeColumn, stateListen = 1, 3, 9, "0A"
	var sockets []Socket
	for line := range strings.Lines(table) {
		if row := strings.Fields(line); len(row) > inodeColumn && inodes[row[inodeColumn]] {
			sockets = append(sockets, Socket{Local: parseSocketAddress(row[localColumn]), Listening: row[stateColumn] == stateListen})
		}
	}
	return sockets
}

// parseSocketAddress reads "0100007F:1F90": 32-bit words in the machine's byte order, then the port.
func parseSocketAddress(text string) netip.AddrPort {
	host, portText, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host) // the kernel wrote it
	for word := range slices.Chunk(raw, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16) // the kernel wrote it
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
