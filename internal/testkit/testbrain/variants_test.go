package testbrain

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A misspelt quirk would leave the correct brain in its place, and that passes.
func TestListedQuirksAreTheImplementedOnes(t *testing.T) {
	var lists []string
	for _, fault := range Faults() {
		lists = append(lists, fault.Quirks)
	}
	for _, oddity := range Oddities() {
		lists = append(lists, oddity.Quirks)
	}
	for _, fault := range DeepFaults(true) {
		lists = append(lists, fault.Quirks)
	}
	lists = slices.Concat(lists, DeepOddities(), []string{Hanging})
	listed := slices.Compact(slices.Sorted(strings.SplitSeq(strings.Join(lists, ","), ",")))

	implemented := map[string]bool{}
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`\.is\("([a-z-]+)"\)`).FindAllSubmatch(source, -1) {
			implemented[string(match[1])] = true
		}
	}
	if diff := cmp.Diff(listed, slices.Sorted(maps.Keys(implemented))); diff != "" {
		t.Errorf("quirks (-listed +implemented):\n%s", diff)
	}
}
