package scan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// The C libraries, by npm's names.
const (
	Glibc = "glibc"
	Musl  = "musl"
)

// Platform is what a binary needs, or what an image offers. OS and Arch have
// Go's names. What is empty is unknown, or does not matter.
type Platform struct {
	OS   string `json:"os"`
	Arch string `json:"arch,omitempty"`
	Libc string `json:"libc,omitempty"`
}

func (p Platform) String() string {
	name := strings.TrimSuffix(p.OS+"/"+p.Arch, "/")
	if p.Libc != "" {
		name += " (" + p.Libc + ")"
	}
	return name
}

// RunsOn reports whether a binary for p can work in an image for target.
func (p Platform) RunsOn(target Platform) bool {
	return p.OS == target.OS && p.Arch == target.Arch && (p.Libc == "" || target.Libc == "" || p.Libc == target.Libc)
}

// Foreign returns the binaries that cannot run on the target. Those are spare
// whose package also ships one that can, and the rest are stranded.
func Foreign(binaries []Binary, target Platform) (spare, stranded []Binary) {
	served := map[string]bool{}
	for _, binary := range binaries {
		if binary.RunsOn(target) {
			served[binary.family()] = true
		}
	}
	for _, binary := range binaries {
		switch {
		case binary.RunsOn(target):
		case served[binary.family()]:
			spare = append(spare, binary)
		default:
			stranded = append(stranded, binary)
		}
	}
	return spare, stranded
}

// Package is the one that holds the binary, if any does.
func (b Binary) Package() string {
	folder, _ := tree.PackageOf(b.Path)
	return cmp.Or(b.Distribution, folder)
}

// family is what the builds of one thing for several platforms have in common:
// the name of the package, or outside one the path, less the words for a platform.
func (b Binary) family() string {
	return strings.Join(slices.DeleteFunc(words(cmp.Or(b.Package(), b.Path)), func(word string) bool {
		return slices.Contains(otherSystems, word) || slices.Contains(linuxVariants, word)
	}), "/")
}

// NamedForOtherSystem reports whether a path says that the file is not for Linux.
func NamedForOtherSystem(name string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(otherSystems, word) })
}

var (
	otherSystems  = strings.Fields("darwin macos mac osx apple dylib win32 win64 win windows msvc exe dll freebsd android ios")
	linuxVariants = strings.Fields(`linux linuxmusl gnu glibc musl gnueabihf musleabihf unknown pc so universal
		x64 amd64 x86 64 ia32 386 arm arm64 aarch64 armv6 armv7 armv8 armhf ppc64 ppc64le s390x riscv64 loong64`)
)

func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("/-_.+@", r) })
}
