package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/testkit"
)

func (d *desk) trace(id string, more ...string) (records []trace.Record) {
	d.Helper()
	output, err := d.command(append([]string{"sessions", "show", id, "--trace", "--json"}, more...)...).Output()
	for line := range bytes.Lines(output) {
		var record trace.Record
		if err := json.Unmarshal(line, &record); err != nil {
			d.Fatalf("%v in %.200s", err, line)
		}
		records = append(records, record)
	}
	if err != nil {
		d.Errorf("reading the trace: %v", err)
	}
	return records
}

// checkTrace wants no gap in the records, and one result for each tool call.
func checkTrace(t *testing.T, records []trace.Record) {
	t.Helper()
	open := map[string]int{}
	for i, record := range records {
		if record.Seq != int64(i+1) {
			t.Fatalf("record %d is out of place: %+v", i+1, record)
		}
		open[record.CallID] += map[string]int{trace.TypeToolRequest: 1, trace.TypeToolResult: -1}[record.Type]
	}
	for id, count := range open {
		if count != 0 {
			t.Errorf("%s has %d results", id, 1-count)
		}
	}
}

func TestMigrationToFormat2SurvivesAKill(t *testing.T) {
	t.Parallel()
	const id = "ses_u5tkupzez6pjufcm"
	kills, random := 6, rand.New(rand.NewPCG(1, 2))
	if testkit.Full() {
		kills = 100
	}
	// Beside the random kills, these are the states that the migration passes through.
	states := []map[string]string{{"trace": ""}, {"trace": "", "trace.index": ""}, {"trace": "+oc tr", "trace.index": ""}, {"trace": "+oc trace\n", "trace.index": ""}}
	for round := range len(states) + kills {
		d := newDesk(t, strings.Replace(puppetConfig, "name: puppet", "name: fake", 1))
		if err := os.CopyFS(filepath.Join(d.ocHome(), "sessions"), os.DirFS(filepath.Join(testkit.Root(t), "testdata", "formats", "session-1"))); err != nil {
			t.Fatal(err)
		}
		before := d.events("sessions", "show", id)
		if round < len(states) {
			testkit.WriteFiles(t, filepath.Join(d.ocHome(), "sessions", id), states[round])
		} else {
			d.killAfter(0, time.Duration(random.Int64N(int64(60*time.Millisecond))), "dev", ".", "--json", "--session", id, "-m", "wait")
		}
		if after := d.events("sessions", "show", id); len(after) < len(before) || !reflect.DeepEqual(after[:len(before)], before) {
			t.Fatalf("round %d: the session no longer opens whole", round)
		}
		said := agentTexts(d.events("dev", ".", "--session", id, "-m", `tally journal/messages.json ; call read {"path":"note.txt"}`))
		if len(said) != 2 || said[0] != "journal/messages.json=1210 resume=true" || !strings.HasPrefix(said[1], "got kept") {
			t.Errorf("round %d: the next turn said %q", round, said)
		}
		records := d.trace(id)
		if checkTrace(t, records); !slices.ContainsFunc(records, func(r trace.Record) bool { return r.Type == trace.TypeToolResult }) {
			t.Errorf("round %d: the next turn is not in the trace", round)
		}
	}
}

// BenchmarkTraceOfALongSession compares sessions of 20 and 200 turns of the fake starter, each with a command.
func BenchmarkTraceOfALongSession(b *testing.B) {
	d := benchDesk(b, "")
	d.start("init", "agent", "--template", "fake").wantExit(0)
	for _, turns := range []int{20, 200} {
		args := []string{"dev", "agent", "--level", "user"}
		for i := range turns {
			args = append(args, "-m", fmt.Sprintf("!seq %d %d", 1000+i, 1100+i))
		}
		id := d.events(args...)[0].Session
		stored, err := os.Stat(filepath.Join(d.ocHome(), "sessions", id, "trace"))
		if err != nil {
			b.Fatal(err)
		}
		for _, turn := range slices.Compact([]int{20, turns}) {
			b.Run(fmt.Sprintf("turn-%d-of-%d", turn, turns), func(b *testing.B) {
				for b.Loop() {
					if err := d.command("sessions", "show", id, "--trace", "--turn", fmt.Sprint(turn)).Run(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(stored.Size())/1000, "trace-KB")
			})
		}
	}
}
