package main

import (
	"cmp"
	"encoding/json"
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
	"github.com/oc-runtime/oc/internal/validate"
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

// benchStarters gives each starter a new project whose setup has run, and a way to validate it.
func benchStarters(b *testing.B, measure func(b *testing.B, check func(flags ...string) validate.Report)) {
	for _, template := range starter.Templates() {
		b.Run(template, func(b *testing.B) {
			if template != "fake" {
				testkit.NeedSDKs(b)
			}
			d := benchDesk(b, "")
			if output, err := d.command("init", "agent", "--template", template).CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, output)
			}
			check := func(flags ...string) (report validate.Report) {
				output, err := d.command(append([]string{"validate", "agent", "--strict", "--json"}, flags...)...).Output()
				if err = cmp.Or(err, json.Unmarshal(output, &report)); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
				return report
			}
			check("--only", "health.ready")
			measure(b, check)
		})
	}
}

// BenchmarkValidate times the whole of `validate --strict`.
func BenchmarkValidate(b *testing.B) {
	benchStarters(b, func(b *testing.B, check func(...string) validate.Report) {
		for b.Loop() {
			check()
		}
	})
}

// BenchmarkDeep times the whole of `validate --strict --deep`.
func BenchmarkDeep(b *testing.B) {
	benchStarters(b, func(b *testing.B, check func(...string) validate.Report) {
		for b.Loop() {
			b.ReportMetric(float64(check("--deep").Deep.Runs), "runs")
		}
	})
}

// BenchmarkFaultRuns divides the runs by the time of the search alone, with its rehearsals and the checks that it waits for.
func BenchmarkFaultRuns(b *testing.B) {
	benchStarters(b, func(b *testing.B, check func(...string) validate.Report) {
		var runs, ms float64
		for b.Loop() {
			report := check("--only", "deep.crash,deep.lose-box,deep.cancel")
			runs, ms = runs+float64(report.Deep.Runs), ms+report.DurationMS
		}
		b.ReportMetric(1000*runs/ms, "runs/s")
	})
}
