// Package testbinary makes the smallest files that read as native binaries, for tests.
package testbinary

import (
	"debug/elf"
	"encoding/binary"
	"strings"
)

// The loaders of glibc and musl on amd64.
const (
	GlibcLoader = "/lib64/ld-linux-x86-64.so.2"
	MuslLoader  = "/lib/ld-musl-x86_64.so.1"
)

// Linux returns a program for "amd64" or "arm64". With no loader it is static.
func Linux(arch, loader string) string {
	const headerSize, segmentSize = 64, 56
	header := elf.Header64{
		Ident:   [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:    uint16(elf.ET_EXEC),
		Machine: uint16(map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[arch]),
		Version: uint32(elf.EV_CURRENT),
		Phoff:   headerSize, Ehsize: headerSize, Phentsize: segmentSize, Phnum: 1,
	}
	var segment elf.Prog64
	if loader != "" {
		segment = elf.Prog64{Type: uint32(elf.PT_INTERP), Off: headerSize + segmentSize, Filesz: uint64(len(loader) + 1)}
	}
	content, _ := binary.Append(nil, binary.LittleEndian, struct { // its size is fixed
		elf.Header64
		elf.Prog64
	}{header, segment})
	return string(content) + loader + "\x00"
}

// Darwin returns the start of a 64-bit Mach-O file.
func Darwin() string { return "\xcf\xfa\xed\xfe" + strings.Repeat("\x00", 60) }

// Windows returns the start of a PE file.
func Windows() string { return "MZ" + strings.Repeat("\x00", 58) + "\x40\x00\x00\x00PE\x00\x00" }
