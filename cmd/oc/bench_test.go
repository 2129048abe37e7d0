package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/starter"
	"github.com/oc-runtime/oc/internal/testkit"
)

// benchDesk has oc as it is released on its PATH, rather than this test binary.
func benchDesk(b *testing.B, config string) *desk {
	d, oc := newDesk(b, config), filepath.Join(b.TempDir(), "oc")
	if output, err := exec.Command("go", "build", "-o", oc, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	b.Setenv("PATH", filepath.Dir(oc)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return d
}

func lastTurn(events []contract.Event) contract.TurnCompleted {
	return contract.BodyOf[contract.TurnCompleted](events[len(events)-1])
}

// BenchmarkFirstTurn times the whole of `dev -m` on the built fake starter,
// from the start of oc to its exit. The brain's own share is not taken off.
func BenchmarkFirstTurn(b *testing.B) {
	testkit.NeedBubblewrap(b)
	d := benchDesk(b, strings.Replace(puppetConfig, "[puppet]", "[./brain]", 1))
	build := exec.Command("go", "build", "-o", d.path("brain"), ".")
	build.Dir = filepath.Join(testkit.Root(b), "examples", "fake")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	for name, message := range map[string]string{"text": "hello", "command": "!true"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				d.events("dev", "-m", message)
			}
		})
	}
}

// BenchmarkBashCall compares a call of `true` through MCP and bubblewrap, with
// its two events committed, to a bare `bash -c true`.
func BenchmarkBashCall(b *testing.B) {
	const calls = 500
	testkit.NeedBubblewrap(b)
	d := benchDesk(b, puppetConfig)
	var throughOC, bare float64
	for b.Loop() {
		throughOC += lastTurn(d.events("dev", "--sandbox", "bwrap", "--level", "user", "-m", "commands 1", "-m", fmt.Sprint("commands ", calls))).DurationMS
		began := time.Now()
		for range calls {
			command := exec.Command("bash", "-c", "true")
			command.Env = d.env
			if err := command.Run(); err != nil {
				b.Fatal(err)
			}
		}
		bare += contract.Milliseconds(time.Since(began))
	}
	b.ReportMetric(throughOC/calls/float64(b.N), "ms/call")
	b.ReportMetric(bare/calls/float64(b.N), "ms/bare")
	b.ReportMetric(throughOC/bare, "times-bare")
}

// BenchmarkValidate times the whole of `validate --strict` on a new project, once its setup has run.
func BenchmarkValidate(b *testing.B) {
	for _, template := range starter.Templates() {
		b.Run(template, func(b *testing.B) {
			if template != "fake" {
				testkit.NeedSDKs(b)
			}
			d := benchDesk(b, "")
			run := func(args ...string) {
				if output, err := d.command(args...).CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
			}
			run("init", "agent", "--template", template)
			run("validate", "agent", "--only", "health.ready")
			for b.Loop() {
				run("validate", "agent", "--strict")
			}
		})
	}
}
