package scan

import (
	"bytes"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"io"
	"path"
	"slices"
	"strings"
)

// Binary is a native program or library.
type Binary struct {
	Path string `json:"path"`
	Platform
	// Loader is the dynamic loader that a program asks for.
	Loader string `json:"loader,omitempty"`
	// Distribution is that of its tree.Entry.
	Distribution string `json:"distribution,omitempty"`

	goProgram bool
}

// ReadBinary reports whether a file is a native binary, and for which platform.
func ReadBinary(name string, file io.ReaderAt) (Binary, bool) {
	var head [64]byte
	if n, _ := file.ReadAt(head[:], 0); n < elfIdentityLength { // a short file is no binary, and Files sees other faults
		return Binary{}, false
	}
	switch {
	case bytes.HasPrefix(head[:], []byte(elf.ELFMAG)):
		return readELF(name, head[:], file)
	case isMachO(head[:]):
		return Binary{Path: name, Platform: Platform{OS: "darwin"}}, true
	case isWindows(head[:], file):
		return Binary{Path: name, Platform: Platform{OS: "windows"}}, true
	}
	return Binary{}, false
}

// elfIdentityLength reaches to the end of e_machine.
const elfIdentityLength = 20

func readELF(name string, head []byte, file io.ReaderAt) (Binary, bool) {
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(head[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	if kind := elf.Type(order.Uint16(head[16:])); kind != elf.ET_EXEC && kind != elf.ET_DYN {
		return Binary{}, false
	}
	found := Binary{Path: name, Platform: Platform{OS: "linux", Arch: archName(elf.Machine(order.Uint16(head[18:])))}}
	if elf.OSABI(head[elf.EI_OSABI]) == elf.ELFOSABI_FREEBSD {
		found.OS = "freebsd"
	}
	if parsed, err := elf.NewFile(file); err == nil {
		libraries, _ := parsed.ImportedLibraries() // a malformed table names no library
		found.Loader = loaderOf(parsed)
		found.Libc = LibcOf(append(libraries, found.Loader))
		found.goProgram = parsed.Section(".go.buildinfo") != nil
	}
	return found, true
}

func archName(machine elf.Machine) string {
	switch machine {
	case elf.EM_X86_64:
		return "amd64"
	case elf.EM_AARCH64:
		return "arm64"
	default:
		return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
	}
}

func loaderOf(file *elf.File) string {
	const longestPath = 4096
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, _ := io.ReadAll(io.LimitReader(segment.Open(), longestPath)) // a file that is cut short names no loader
			return string(bytes.TrimRight(loader, "\x00"))
		}
	}
	return ""
}

// LibcOf names the C library that some of the files belong to. It is empty if
// they show neither, or both.
func LibcOf(files []string) string {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(files, func(file string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path.Base(file), prefix) })
		})
	}
	switch glibc, musl := has("ld-linux", "libc.so.6"), has("ld-musl-", "libc.musl-"); {
	case glibc && !musl:
		return Glibc
	case musl && !glibc:
		return Musl
	}
	return ""
}

func isMachO(head []byte) bool {
	const firstJavaVersion = 45
	switch binary.BigEndian.Uint32(head) {
	case 0xcefaedfe, 0xcffaedfe:
		return true
	case 0xcafebabe:
		// A Java class starts the same way, with its version where this has a count.
		return binary.BigEndian.Uint32(head[4:]) < firstJavaVersion
	}
	return false
}

func isWindows(head []byte, file io.ReaderAt) bool {
	if !bytes.HasPrefix(head, []byte("MZ")) {
		return false
	}
	var signature [4]byte
	if _, err := file.ReadAt(signature[:], int64(binary.LittleEndian.Uint32(head[0x3c:]))); err != nil || string(signature[:]) != "PE\x00\x00" {
		return false
	}
	// A .NET assembly has this format on every system.
	if parsed, err := pe.NewFile(file); err == nil {
		switch header := parsed.OptionalHeader.(type) {
		case *pe.OptionalHeader32:
			return header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].Size == 0
		case *pe.OptionalHeader64:
			return header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].Size == 0
		}
	}
	return true
}
