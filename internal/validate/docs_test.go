package validate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

const checksIntroduction = `<!-- Generated: OC_TEST_UPDATE=1 go test ./internal/validate -run ChecksPage -->

# Checks

[Validating](guides/validate.md) explains the levels and the reports.

The %d checks are themselves tested, on one correct brain that is given a quirk
at a time. **All %d faulty brains are caught**, each by the check that is meant
for it and by no other, and every check has at least one. **All %d odd but legal
brains pass**, with no failure or warning. The lists are in
[variants.go](../internal/testkit/testbrain/variants.go).
`

func checksPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, checksIntroduction, len(Checks()), len(testbrain.Faults()), len(testbrain.Oddities()))
	for _, check := range Checks() {
		fmt.Fprintf(&page, "\n## %s\n\n**%s.** %s\n\nFix: %s\n", check.ID, map[Level]string{Must: "Must", Should: "Should"}[check.Level], check.Rule, check.Fix)
		var notes []string
		if len(check.Needs) > 0 {
			notes = append(notes, "Needs `"+strings.Join(check.Needs, "`, `")+"`.")
		}
		if check.Managed {
			notes = append(notes, "Skipped with `--url`.")
		}
		if len(notes) > 0 {
			fmt.Fprintf(&page, "\n%s\n", strings.Join(notes, " "))
		}
	}
	return page.String()
}

func TestChecksPageIsCurrent(t *testing.T) {
	path := filepath.Join(testkit.Root(t), "docs", "checks.md")
	if os.Getenv("OC_TEST_UPDATE") != "" {
		must(t, os.WriteFile(path, []byte(checksPage()), 0o600))
	}
	page, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(checksPage(), string(page)); diff != "" {
		t.Errorf("docs/checks.md (-want +got); OC_TEST_UPDATE=1 rewrites it:\n%s", diff)
	}
}
