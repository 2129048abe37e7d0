package main

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/testkit/browser"
)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// longSession has so many turns of the fake starter, each with a command.
func (d *desk) longSession(turns int) (id string) {
	args := []string{"dev", "agent", "--level", "user"}
	for n := range turns {
		args = append(args, "-m", fmt.Sprint("!echo ", 1000+n))
	}
	return d.events(args...)[0].Session
}

// BenchmarkInspectorOpen loads a session of 100 turns and one of 1,000 by turns, until the browser has drawn them.
func BenchmarkInspectorOpen(b *testing.B) {
	d := benchDesk(b, "")
	d.start("init", "agent", "--template", "fake").wantExit(0)
	sessions := map[int]string{100: d.longSession(100), 1000: d.longSession(1000)}
	i := d.inspect("agent")
	i.session()
	drawn, served := map[int][]float64{}, map[int][]float64{}
	for b.Loop() {
		for turns, id := range sessions {
			i.Open(i.origin + "/sessions/" + id)
			drawn[turns] = append(drawn[turns], browser.Eval[float64](i.Tab, "new Promise(done => requestAnimationFrame(() => done(performance.now())))"))
			served[turns] = append(served[turns], browser.Eval[float64](i.Tab, `(load => load.responseEnd - load.requestStart)(performance.getEntriesByType("navigation")[0])`))
			i.See(fmt.Sprint("#turn-", turns), "completed")
		}
	}
	b.ReportMetric(median(drawn[100]), "ms/100")
	b.ReportMetric(median(drawn[1000]), "ms/1000")
	b.ReportMetric(median(drawn[1000])/median(drawn[100]), "ratio")
	b.ReportMetric(median(served[1000])/median(served[100]), "ratio-served")
}

// BenchmarkInspectorEvent is the time from the commit of a turn's last event to the frame that shows it, in a session of
// more than 100 turns. The inspector runs the session, or follows it in a terminal's oc.
func BenchmarkInspectorEvent(b *testing.B) {
	for _, runner := range []string{"inspector", "terminal"} {
		b.Run(runner, func(b *testing.B) {
			d := benchDesk(b, "")
			d.start("init", "agent", "--template", "fake").wantExit(0)
			turn := 100
			id := d.longSession(turn)
			var i *inspection
			send := func(message string) { i.post("/sessions/"+id+"/send", url.Values{"message": {message}}) }
			if runner == "terminal" {
				terminal := d.start("dev", "--session", id)
				terminal.await(id)
				i, send = d.inspect("agent"), terminal.send
			} else {
				i = d.inspect("--session", id)
			}
			i.session()
			i.Open(i.origin + "/sessions/" + id)
			browser.Eval[any](i.Tab, `window.shown = {}; new MutationObserver(() => {
				const turn = [...document.querySelectorAll(".turn:has(.ending.good)")].at(-1).id;
				requestAnimationFrame(() => { shown[turn] ??= Date.now(); });
			}).observe(document, {subtree: true, childList: true, attributes: true})`)
			for b.Loop() {
				turn++
				send(fmt.Sprint("!echo ", turn))
				i.See(fmt.Sprint("#turn-", turn, " .ending"), "completed")
			}
			shown := browser.Eval[map[string]float64](i.Tab, "new Promise(done => requestAnimationFrame(() => done(shown)))")
			var delays []float64
			for n, end := range slices.DeleteFunc(d.events("sessions", "show", id), func(e contract.Event) bool { return e.Type != contract.EventTurnCompleted })[100:] {
				delays = append(delays, shown[fmt.Sprint("turn-", 101+n)]-float64(end.Time.UnixMilli()))
			}
			slices.Sort(delays)
			b.ReportMetric(median(delays), "ms-median")
			b.ReportMetric(delays[len(delays)*95/100], "ms-95th")
		})
	}
}

// BenchmarkInspectorStalledPage times a turn of 10,000 steps with no page, with one that has stopped reading, and with one that follows it.
func BenchmarkInspectorStalledPage(b *testing.B) {
	d := benchDesk(b, puppetConfig)
	i := d.inspect()
	session := i.session()
	reader, err := store.New(d.ocHome()).Watch(b.Context(), path.Base(session))
	if err != nil {
		b.Fatal(err)
	}
	defer reader.Close()
	turn := 0
	timeTurn := func() float64 {
		turn++
		i.post(session+"/send", url.Values{"message": {"texts 10000"}})
		// The store is asked seldom, so that the wait takes nothing from the turn.
		for poll := time.Tick(200 * time.Millisecond); ; <-poll {
			if stored, err := reader.Turn(b.Context(), turn, nil, 0); err != nil {
				b.Fatal(err)
			} else if stored.YieldReason != "" {
				return stored.DurationMS
			}
		}
	}
	var alone, stalled, reading []float64
	for b.Loop() {
		i.Open("about:blank")
		alone = append(alone, timeTurn())
		stream := i.respond(http.MethodGet, "/changes?session="+path.Base(session), nil, nil)
		stalled = append(stalled, timeTurn())
		stream.Body.Close()
		i.Open(i.origin + session)
		reading = append(reading, timeTurn())
	}
	b.ReportMetric(median(alone), "ms/alone")
	b.ReportMetric(median(stalled)/median(alone), "ratio-stalled")
	b.ReportMetric(median(reading)/median(alone), "ratio-reading")
}
