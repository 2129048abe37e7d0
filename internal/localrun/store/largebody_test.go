package store

import (
	"bytes"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/contract"
)

func TestBodiesOfAnySizeComeBackWhole(t *testing.T) {
	w := must(New(t.TempDir()).Create(t.Context(), Origin{}))
	defer w.Close()
	var want []contract.Event
	for _, size := range []int{2, contract.LargeBytes - 1, contract.LargeBytes, 9, 2*contract.LargeBytes + 7} {
		body := `"` + strings.Repeat("0123456", size)[:size-2] + `"`
		want = append(want, must(w.Append(Draft{Body: contract.Raw(body)}))...)
	}
	// Earlier releases stored a large body as text.
	must(w.db.Exec("UPDATE events SET body = CAST(body AS TEXT) WHERE seq = 3"))
	count := 0
	for event, err := range w.Events(t.Context(), 0) {
		if err != nil || !bytes.Equal(event.Body, want[count].Body) {
			t.Fatalf("event %d has %d bytes, want %d: %v", count+1, len(event.Body), len(want[count].Body), err)
		}
		count++
	}
	if count != len(want) {
		t.Errorf("got %d events", count)
	}
}

func TestADamagedBodyIsAnError(t *testing.T) {
	w := must(New(t.TempDir()).Create(t.Context(), Origin{}))
	defer w.Close()
	must(w.Append(Draft{Type: contract.EventTurnCompleted, Body: contract.Raw(`{"yield_reason":"comp`)}))
	if _, err := w.Summary(t.Context()); err == nil || !strings.Contains(err.Error(), "event 1 is damaged") {
		t.Errorf("got %v", err)
	}
}
