package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/testkit"
)

const claudeText = `"kind":"assistant","msg":{"type":"assistant","message":{"content":[{"type":"text","text":%s}]}}`

func testBrainConfig(program, sdk, rest string) string {
	return fmt.Sprintf("name: bulk\nversion: 0.1.0\ncontract_version: '1'\nsdk: %s\ncommand: [%q]\n%s\n", sdk, program, rest)
}

// A quick run has one SDK, and neither --live nor validate. The text has escapes, characters of each length, and the live key.
func TestALongLineTakesAtMostFourTimesItsSize(t *testing.T) {
	t.Parallel()
	program := buildTestBrain(t)
	const lineBytes = 16 << 20
	unit := `a \"b\"\n\u00e9 \ud83d\ude00 日本語 ` + strings.Repeat("word ", 40) + dummyKey
	quoted := `"` + strings.Repeat(unit, lineBytes/len(unit)) + `"`
	var text string
	if err := json.Unmarshal([]byte(quoted), &text); err != nil {
		t.Fatal(err)
	}
	for sdk, step := range map[string]string{
		"claude": claudeText,
		"codex":  `"kind":"item.completed","msg":{"type":"item.completed","item":{"type":"agent_message","text":%s}}`,
		"pi":     `"kind":"message_end","msg":{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":%s}]}}`,
	} {
		if sdk != "claude" && !testkit.Full() {
			continue
		}
		t.Run(sdk, func(t *testing.T) {
			d := newDesk(t, testBrainConfig(program, sdk, "agent: {model: anthropic/claude}\nenv: {STEPS: steps, QUIRKS: no-model}"))
			d.env = append(d.env, "ANTHROPIC_API_KEY="+dummyKey)
			dev := []string{"dev", "--sandbox", "host", "-m", "go"}
			d.save("steps", "")
			idle := d.peak(0, io.Discard, dev...)
			step := fmt.Sprintf(step, quoted)
			d.save("steps", `{"seq":-2,`+step+"}\n"+`{"seq":-1,`+step+"}\n")
			within := func(args ...string) []byte {
				var stdout bytes.Buffer
				if peak := d.peak(0, &stdout, args...); peak-idle > 4*lineBytes && !raceDetector() {
					t.Errorf("%v takes %d MB more than an empty turn", args, (peak-idle)>>20)
				}
				return stdout.Bytes()
			}

			if got := agentTexts(parseEvents(t, within(append(dev, "--json")...))); !slices.Equal(got, []string{text, text}) {
				t.Errorf("got %d texts, or other ones", len(got))
			}
			if shown := within("sessions", "show", "last"); bytes.Count(shown, []byte("○ "+strings.ReplaceAll(text, "\n", "\n  ")+"\n")) != 2 {
				t.Errorf("the texts are not shown whole, in %d bytes", len(shown))
			}
			if !testkit.Full() {
				return
			}
			if sdk == "claude" {
				if shown := within(append(dev, "--live", "--provider-url", "http://127.0.0.1:1")...); bytes.Contains(shown, []byte(dummyKey)) {
					t.Error("the key is shown")
				}
			}
			within("validate", "--sandbox", "host", "--only", "stream.ndjson", "--timeout", "10m")
		})
	}
}

// peak runs a command that must exit with a code, and returns the most memory that it was seen to
// have. The figure from wait would start at that of this process, which forked it.
func (d *desk) peak(code int, stdout io.Writer, args ...string) (peak int) {
	var stderr bytes.Buffer
	cmd := d.command(args...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if err := cmd.Start(); err != nil {
		d.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for poll := time.Tick(2 * time.Millisecond); ; {
		select {
		case err := <-ended:
			if cmd.ProcessState.ExitCode() != code {
				d.Fatalf("%v: %v, want exit %d\n%s", args, err, code, &stderr)
			}
			return peak
		case <-poll:
			peak = max(peak, peakKilobytes(cmd.Process.Pid)<<10)
		}
	}
}

// peakKilobytes is 0 for a process that has ended.
func peakKilobytes(pid int) (kilobytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(figure, &kilobytes)
	return kilobytes
}

// raceDetector reports whether oc's memory is a multiple of what it would be.
func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
