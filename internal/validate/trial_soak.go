package validate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/play"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/scenario"
)

const (
	// A heap that is only filling its room levels off, so growth doubles the turns, up to the most.
	fewestSoakTurns, mostSoakTurns = 60, 240
	// runawayBytes of growth end the soak at once, before the machine suffers.
	runawayBytes = 1 << 30
)

// resource is something that a brain can leak.
type resource struct {
	name string
	of   func(proc.Usage) int64
	// perTurn is the growth that is put down to history, or to chance.
	perTurn float64
	spell   func(int64) string
}

func resources() []resource {
	return []resource{
		{"processes", func(u proc.Usage) int64 { return int64(u.Processes) }, 0.1, humanize.Comma},
		{"open files", func(u proc.Usage) int64 { return int64(u.Files) }, 0.1, humanize.Comma},
		{"memory", func(u proc.Usage) int64 { return u.Memory }, 256 << 10, func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }},
	}
}

// growth compares an earlier quarter of the turns, which counts from 0, with the last, each at its lowest. It is empty if nothing grew.
func growth(after []proc.Usage, earlier int) string {
	quarter := len(after) / 4
	for _, r := range resources() {
		var held []int64
		for _, usage := range after {
			held = append(held, r.of(usage))
		}
		early, late := slices.Min(held[earlier*quarter:][:quarter]), slices.Min(held[3*quarter:])
		if float64(late-early) > r.perTurn*float64((3-earlier)*quarter) {
			return fmt.Sprintf("its %s grew from %s to %s between turns %d and %d", r.name, r.spell(early), r.spell(late), earlier*quarter+1, 3*quarter+1)
		}
	}
	return ""
}

func soak(c *checkRun) (found *finding) {
	defer func(began time.Time) { c.took = time.Since(began) }(time.Now())
	options := c.ownSessions()
	options.OnRefusal = func(refusal *gateway.Refusal, when string) {
		c.refusals.add(refused{Refusal: refusal, sent: "many turns in one session;\nthe request came " + when})
	}
	run, err := play.Open(c.ctx, &scenario.Scenario{}, options)
	if err == nil {
		found = c.soakIn(run)
		c.noteRoom()
		err = run.Close()
	}
	if err != nil {
		c.abandon(err)
	}
	return found
}

func (c *checkRun) soakIn(run *play.Run) *finding {
	const expected = "processes, open files and memory that level off"
	known := traitsFrom(c.trials.first)
	var after []proc.Usage
	var pid int
	for due := fewestSoakTurns; c.ctx.Err() == nil; {
		number := len(after) + 1
		fail := func(expected, got string, args ...any) *finding {
			found := breach(fmt.Sprintf("%d turns in one session", number), expected, got, args...)
			return found.with(func(f *finding) { f.evidence = evidence{run.Stored().Dir, number} })
		}
		outcome, unmet := c.soakTurn(run, known, number)
		switch {
		case c.ctx.Err() != nil:
			return nil
		case unmet != nil:
			return fail("each turn to complete", "%v", unmet)
		case outcome.Attempts > 1, pid != 0 && pid != run.Rig().Brain().Process.PID():
			return fail("each turn to complete at the first attempt, in the same process", "turn %d needed a retry or a new process", number)
		}
		pid = run.Rig().Brain().Process.PID()
		usage, err := run.Rig().Brain().Process.Usage()
		if err != nil {
			return skip("this system does not show what a process holds")
		}
		if after = append(after, usage); usage.Memory-after[0].Memory > runawayBytes {
			return fail(expected, "its memory grew from %s to %s", humanize.Bytes(uint64(after[0].Memory)), humanize.Bytes(uint64(usage.Memory)))
		}
		if number < due {
			continue
		}
		switch grown := growth(after, 1); {
		case grown == "", number >= mostSoakTurns && growth(after, 2) == "":
			return nil
		case number >= mostSoakTurns:
			return fail(expected, "%s", grown)
		}
		due *= 2
	}
	return nil
}

// soakTurn takes a brain's place for one turn at a time, so that a trial which must run alone need not wait for them all.
func (c *checkRun) soakTurn(run *play.Run, known traits, number int) (outcome localrun.Outcome, unmet localrun.Unmet) {
	turn := scenario.Turn{Input: fmt.Sprintf("Take step %d.", number), Model: known.preamble()}
	if call, ok := c.harmlessCall(known, number); ok {
		turn.Model = append(turn.Model, scenario.Reply{Call: call.Tool, Args: call.Args, Optional: true})
	}
	turn.Model = append(turn.Model, scenario.Reply{Text: "That step is taken.", Optional: true})
	c.occupy(c.slotsFor(known), 0, func() (err error) {
		if outcome, err = run.Play(c.ctx, turn); errors.As(err, &unmet) {
			return nil
		}
		return err
	})
	return outcome, unmet
}
