package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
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

// BenchmarkLongTurn compares turns of 10,000 and 100,000 text steps, each committed and printed.
func BenchmarkLongTurn(b *testing.B) {
	d := benchDesk(b, puppetConfig)
	var short, long time.Duration
	var peak float64
	for b.Loop() {
		took, _ := d.longTurn(10_000)
		short += took
		took, megabytes := d.longTurn(100_000)
		long, peak = long+took, max(peak, megabytes)
	}
	b.ReportMetric(short.Seconds()/float64(b.N), "s/10k")
	b.ReportMetric(long.Seconds()/float64(b.N), "s/100k")
	b.ReportMetric(long.Seconds()/short.Seconds(), "times-10k")
	b.ReportMetric(peak, "peak-MB")
}

// longTurn returns the turn's own duration, and oc's peak memory once it is over.
func (d *desk) longTurn(steps int) (took time.Duration, megabytes float64) {
	cmd := d.command("dev", "--json")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		d.Fatal(err)
	}
	defer func() {
		stdin.Close()
		_ = cmd.Wait()
	}()
	fmt.Fprintln(stdin, "texts", steps)
	lines := bufio.NewScanner(stdout)
	for lines.Scan() && !strings.Contains(lines.Text(), contract.EventTurnCompleted) {
		steps--
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err != nil || steps > 0 {
		d.Fatalf("%d steps are missing: %v", steps, err)
	}
	kilobytes, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return time.Duration(lastTurn(parseEvents(d, append(lines.Bytes(), '\n'))).DurationMS * float64(time.Millisecond)), kilobytes / 1024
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
