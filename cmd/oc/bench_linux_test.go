package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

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
	if steps > 0 {
		d.Fatalf("%d steps are missing", steps)
	}
	kilobytes := float64(peakKilobytes(cmd.Process.Pid))
	return time.Duration(lastTurn(parseEvents(d, append(lines.Bytes(), '\n'))).DurationMS * float64(time.Millisecond)), kilobytes / 1024
}

// benchPeak times a command, and reports the most memory that any run of it took.
func (d *desk) benchPeak(b *testing.B, name string, code int, args ...string) {
	b.Run(name, func(b *testing.B) {
		run, peak := *d, 0
		run.TB = b
		for b.Loop() {
			peak = max(peak, run.peak(code, io.Discard, args...))
		}
		b.ReportMetric(float64(peak)/(1<<20), "peak-MB")
	})
}

// BenchmarkBulkTurn has a brain do one thing for ever. The turn ends at its deadline, or at its limit.
func BenchmarkBulkTurn(b *testing.B) {
	d, program := benchDesk(b, ""), buildTestBrain(b)
	for _, flood := range []string{"text", "no-event", "say", "bash", "model", "warning"} {
		for _, seconds := range []int{5, 50} {
			d.save("runtime.yaml", testBrainConfig(program, "claude", fmt.Sprintf("agent: {turn_seconds: %d}\nenv: {FLOOD: %s}", seconds, flood)))
			d.benchPeak(b, fmt.Sprintf("%s/%ds", flood, seconds), 2, "dev", "--json", "-m", "go")
		}
	}
}

// BenchmarkBulkLine has a brain stream one long text, which is committed twice: as progress, and as the turn's result.
func BenchmarkBulkLine(b *testing.B) {
	d := benchDesk(b, testBrainConfig(buildTestBrain(b), "claude", "env: {STEPS: steps, QUIRKS: no-model}"))
	for _, megabytes := range []int{0, 6, 60} {
		d.save("steps", fmt.Sprintf(`{"seq":-1,`+claudeText+"}\n", `"`+strings.Repeat("a word. ", megabytes<<17)+`"`))
		d.benchPeak(b, fmt.Sprintf("dev/%dMB", megabytes), 0, "dev", "-m", "go")
		d.benchPeak(b, fmt.Sprintf("json/%dMB", megabytes), 0, "dev", "--json", "-m", "go")
		d.benchPeak(b, fmt.Sprintf("show/%dMB", megabytes), 0, "sessions", "show", "last")
	}
}

// BenchmarkBulkYAML gives dev a scenario that it must refuse, for its size or for what it holds.
func BenchmarkBulkYAML(b *testing.B) {
	d := benchDesk(b, puppetConfig)
	for _, scale := range []int{1, 10} {
		var keys strings.Builder
		for i := range 5000 * scale {
			fmt.Fprintf(&keys, "K%d: v\n", i)
		}
		for name, text := range map[string]string{
			"repeated-key": strings.Repeat("a: b\n", 2000*scale),
			"keys":         keys.String(),
			"aliases":      "turns:\n- input: &a " + strings.Repeat("x", 1<<20) + strings.Repeat("\n- input: *a", 900*scale),
			"list":         "turns:\n" + strings.Repeat("- a\n", 375_000*scale),
		} {
			d.save("bulk.yaml", text)
			d.benchPeak(b, fmt.Sprintf("%s/%dx", name, scale), 1, "dev", "--scenario", "bulk.yaml")
		}
	}
}
