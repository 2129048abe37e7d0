package trace

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/testkit"
)

func TestATraceCutAnywhereOpensAndGoesOn(t *testing.T) {
	request := `{"text":"` + prose(1, 600) + `"}`
	w, whole := begin(t, Options{})
	ask(w, wire.Chat, request)
	for _, turn := range []int{2, 4} {
		w.BeginTurn(turn, "turn")
		ask(w, wire.Chat, request)
	}
	file, index := must(os.ReadFile(w.file.Name())), must(os.ReadFile(w.index.Name()))
	all, dir := listing(whole, Whole()), t.TempDir()

	for size := range len(file) + 1 {
		// Within a line, one cut is like another.
		if near := file[max(0, size-2):min(size+1, len(file))]; size > 0 && !bytes.Contains(near, []byte("\n")) && size%101 != 0 && !testkit.Full() {
			continue
		}
		for _, indexSize := range []int{0, entryBytes + 5, len(index)} {
			check(os.WriteFile(filepath.Join(dir, fileName), file[:size], 0o600))
			check(os.WriteFile(filepath.Join(dir, indexName), index[:indexSize], 0o600))
			kept := 0
			for record := range whole.Records(Whole()) {
				if record.end <= int64(size) {
					kept++
				}
			}
			r := must(Read(dir))
			wantLines(t, listing(r, Whole()), all[:kept]...)

			w := must(Append(dir, Options{}))
			w.BeginTurn(5, "new")
			ask(w, wire.Chat, request)
			want := append(slices.Clone(all[:kept]), fmt.Sprintf("%d new 5.1 model.request call_%[1]d %s", kept+1, request))
			wantLines(t, listing(r, Whole()), want...)
			for i, turn := range append([]int{1, 2, 4}[:kept], 5) {
				span, _ := r.Span(turn)
				wantLines(t, listing(r, span), want[i])
				if before, _ := r.RequestBefore(span); before.Seq != int64(i) {
					t.Errorf("before turn %d comes request %d", turn, before.Seq)
				}
			}
			r.Close()
			if check(w.Close()); t.Failed() {
				t.Fatalf("with %d bytes of the trace, and %d of the index", size, indexSize)
			}
		}
	}
}

func TestATurnThatTheEventsLostIsBegunAnew(t *testing.T) {
	w, r := begin(t, Options{})
	for _, turn := range []int{2, 3, 2} {
		w.BeginTurn(turn, "turn")
		w.TurnRequest([]byte("{}"))
	}
	span, _ := r.Span(2)
	if wantLines(t, listing(r, span), "3 turn 2.1 turn.request  {}"); r.Turns() != 2 {
		t.Errorf("the last turn is %d", r.Turns())
	}
}

func TestALaterProcessSharesWhatIsSoundAndWritesTheRestAnew(t *testing.T) {
	text := prose(1, 20_000)
	w, r := begin(t, Options{})
	ask(w, wire.Chat, `{"text":"`+text+`"}`)(gateway.Call{})
	w.BeginTurn(2, "with no request")
	check(w.Close())
	file := must(os.ReadFile(w.file.Name()))
	file[bytes.LastIndex(file, []byte(text[len(text)-1000:][:10]))] = '\n'
	check(os.WriteFile(w.file.Name(), file, 0o600))

	w = must(Append(r.dir, Options{}))
	defer w.Close()
	w.BeginTurn(3, "turn_3")
	ask(w, wire.Chat, `{"text":"`+text+`"}`)
	span, _ := r.Span(3)
	if grown := w.size - int64(len(file)); grown > 4000 || !strings.Contains(listing(r, span)[0], text) {
		t.Errorf("the request is lost, or took %d bytes", grown)
	}
}
