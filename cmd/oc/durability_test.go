package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestSessionSurvivesKillsAtRandomPoints(t *testing.T) {
	t.Parallel()
	// Each kill is followed by a reading of the whole log, so many short sessions are quicker than a long one.
	sessions, kills := 1, 15
	if testkit.Full() {
		sessions, kills = 50, 20
	}
	for seed := range sessions {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			killOften(t, rand.New(rand.NewPCG(uint64(seed), 2)), kills)
		})
	}
}

func killOften(t *testing.T, random *rand.Rand, kills int) {
	const turn = "tally count ; bash echo x >> work.txt; seq 10000 ; texts 10 ; call say {\"text\":\"hi\"} ; tokens 5"
	d := newDesk(t, puppetConfig)
	shown := d.events("dev", "-m", turn)
	id, eventsPerTurn := shown[0].Session, len(shown)

	for kill := range kills {
		// A point is a number of events and then a delay. With no events, it falls in the opening of the session.
		lines, delay := random.IntN(3*eventsPerTurn), time.Duration(random.Int64N(int64(2*time.Millisecond)))
		if kill%5 == 0 {
			lines, delay = 0, delay*30
		}
		if kill%10 == 5 {
			// A new session, as it is made and filled. It gets no message.
			d.killAfter(0, delay, "dev", "--json", "--workspace", ".")
		}
		shown = append(shown, d.killAfter(lines, delay, "dev", "--json", "--session", id, "-m", turn, "-m", turn, "-m", turn, "-m", "wait")...)

		next := d.events("dev", "--session", id, "-m", "tally count")
		shown = append(shown, next...)
		stored := d.events("sessions", "show", id)
		checkLog(t, stored, shown)
		d.wantNoLeftovers(stored)
		checkTrace(t, d.trace(id))
		if found, _ := filepath.Glob(filepath.Join(d.ocHome(), "sessions/*")); len(found) != 1 {
			t.Errorf("the sessions are %v", found)
		}
		// The state must hold exactly the turns that the log has as completed.
		if got, want := agentTexts(next), fmt.Sprintf("count=%d resume=true", completedTurns(stored)); !slices.Equal(got, []string{want}) {
			t.Errorf("the next turn said %q, want %q", got, want)
		}
		if t.Failed() {
			t.Fatalf("after kill %d, at %d events and %s", kill, lines, delay)
		}
	}
}

// killAfter returns every event that oc printed before it was killed.
func (d *desk) killAfter(lines int, delay time.Duration, args ...string) []contract.Event {
	cmd := d.command(args...)
	stdout, _ := cmd.StdoutPipe()
	_, _ = cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		d.Fatal(err)
	}
	var output []byte
	reader := bufio.NewReader(stdout)
	for range lines {
		line, _ := reader.ReadBytes('\n')
		output = append(output, line...)
	}
	<-time.After(delay)
	_ = cmd.Process.Kill()
	rest, _ := io.ReadAll(reader)
	if _ = cmd.Wait(); cmd.ProcessState.Exited() {
		d.Errorf("oc ended by itself: %v", cmd.ProcessState)
	}
	return parseEvents(d, append(output, rest...))
}

func checkLog(t *testing.T, stored, shown []contract.Event) {
	t.Helper()
	ids, open := map[string]bool{}, 0
	for i, event := range stored {
		open += map[string]int{contract.EventTurnStarted: 1, contract.EventTurnCompleted: -1}[event.Type]
		if event.Seq != int64(i+1) || ids[event.ID] || open < 0 || open > 1 {
			t.Fatalf("event %d is out of place: %+v", i+1, event)
		}
		ids[event.ID] = true
	}
	for _, event := range shown {
		if int(event.Seq) > len(stored) {
			t.Fatalf("event %d was shown, but is not stored", event.Seq)
		}
		if kept := stored[event.Seq-1]; kept.ID != event.ID || string(kept.Body) != string(event.Body) {
			t.Fatalf("event %d was shown as %+v, but is stored as %+v", event.Seq, event, kept)
		}
	}
}

func completedTurns(events []contract.Event) (count int) {
	for _, event := range events {
		if event.Type == contract.EventTurnCompleted && contract.BodyOf[contract.TurnCompleted](event).YieldReason == contract.YieldCompleted {
			count++
		}
	}
	return count
}

func TestSixteenSessionsAtOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t, puppetConfig+"build: echo built >> builds.log\n")
	sessions := make([]*running, 16)
	for i := range sessions {
		sessions[i] = d.start("dev", "--json")
		sessions[i].send(fmt.Sprintf("tally count ; bash echo session-%d > file-%[1]d", i))
	}
	// Only once all are alive together does each look around.
	for _, oc := range sessions {
		oc.await(`"type":"turn.completed"`)
	}
	var checks sync.WaitGroup
	for i, oc := range sessions {
		oc.send(`tally count ; call bash {"command":"cat *"}`)
		oc.wantExit(0)
		_, after, _ := strings.Cut(oc.String(), `"session":"`)
		id, _, _ := strings.Cut(after, `"`)
		checks.Go(func() {
			want := []string{"count=1 resume=false", "count=2 resume=true", fmt.Sprintf("got exit 0\nsession-%d\n", i)}
			if diff := cmp.Diff(want, agentTexts(d.events("sessions", "show", id))); diff != "" {
				t.Errorf("session %d: %s", i, diff)
			}
		})
	}
	checks.Wait()
}
