package testkit

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property on the same cases in every run, unless -rapid.seed
// asks for others. rapid takes its seed only from that flag, so the test must
// not be parallel.
func Property(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, holds) //nolint:forbidigo // seeded above
}
