package validate

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

const checksIntroduction = `<!-- Generated: OC_TEST_UPDATE=1 go test ./internal/validate -run ChecksPage -->

# Checks

[Validating](guides/validate.md) explains the levels and the reports.

The %d checks are themselves tested, on one correct brain that is given a quirk
at a time. **All %d faulty brains are caught**, each by the check that is meant
for it, and every check has at least one. Without ` + "`--deep`" + `, no other check objects,
but ` + "`model.request`" + ` to a request that a provider refuses. **All %d odd but legal brains pass**, with no
failure or warning. The lists are in [variants.go](../internal/testkit/testbrain/variants.go)
and [variants_deep.go](../internal/testkit/testbrain/variants_deep.go).
`

func checksPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, checksIntroduction, len(Checks()), len(testbrain.Faults())+len(testbrain.DeepFaults(true)), len(testbrain.Oddities())+len(testbrain.DeepOddities()))
	for _, check := range Checks() {
		fmt.Fprintf(&page, "\n## %s\n\n**%s.** %s\n\nFix: %s\n", check.ID, map[Level]string{Must: "Must", Should: "Should"}[check.Level], check.Rule, check.Fix)
		var notes []string
		if check.Deep {
			notes = append(notes, "Only with [`--deep`](deep.md).")
		}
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
	testkit.WantPage(t, filepath.Join("docs", "checks.md"), checksPage())
}
