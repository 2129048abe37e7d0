package monorepo_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestRequiresPythonComparesByNumber(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		number := rapid.IntRange(0, 14)
		minor, patch, bound := number.Draw(t, "minor"), number.Draw(t, "patch"), number.Draw(t, "bound")
		for form, want := range map[string]bool{
			">=3.%d": minor >= bound, "< 3.%d": minor < bound, ">3.%d": minor > bound || minor == bound && patch > 0,
			"~=3.%d": minor >= bound, "~=3.%d.2": minor == bound && patch >= 2, "==3.%d": minor == bound && patch == 0,
			"==3.%d.*": minor == bound, ">=3, !=3.%d.*, <4": minor != bound,
		} {
			requires := fmt.Sprintf(form, bound)
			if got := monorepo.AllowsPython(requires, fmt.Sprintf("3.%d.%d", minor, patch)); got != want {
				t.Fatalf("%s: got %v", requires, got)
			}
			if want && !monorepo.AllowsPython(requires, fmt.Sprintf("3.%d", minor)) {
				t.Fatalf("%s allows no release of the minor version", requires)
			}
		}
	})
}
