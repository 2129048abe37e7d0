package testbrain

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
)

// breakResponse answers a turn with something else than a whole stream, if a quirk says so.
func (b *brain) breakResponse(w http.ResponseWriter, r *http.Request) bool {
	begin := func() *stream {
		out := b.newStream(w)
		out.step(object{"type": "system"})
		return out
	}
	switch {
	case b.is("html-error"):
		http.Error(w, "<html><h1>\x1b[2JInternal Server Error</h1>\n::error::```]]></html>", http.StatusInternalServerError)
	case b.is("html-stream"):
		fmt.Fprint(w, "<html>\n<body>Welcome</body>\n</html>\n")
	case b.is("gzips-stream"):
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		fmt.Fprintln(packed, `{"kind":"done","reason":"quiescent"}`)
		_ = packed.Close()
	case b.is("hangs"):
		select {}
	case b.is("hangs-midway"):
		begin()
		select {}
	case b.is("closes-socket"):
		panic(http.ErrAbortHandler)
	case b.is("closes-midway"):
		begin()
		panic(http.ErrAbortHandler)
	case b.is("floods-stream"):
		for seq := 0; r.Context().Err() == nil; seq++ {
			fmt.Fprintf(w, `{"seq":%d,"kind":"system","msg":{}}`+"\n", seq)
		}
	case b.is("endless-line"):
		for piece := bytes.Repeat([]byte("x"), 1<<20); r.Context().Err() == nil; {
			_, _ = w.Write(piece)
		}
	default:
		return false
	}
	return true
}

// stream writes a turn's response.
type stream struct {
	*brain
	mu sync.Mutex
	// w is nil once the handler has returned.
	w   http.ResponseWriter
	seq int
	// held is what has not been written yet.
	held bytes.Buffer
}

func (b *brain) newStream(w http.ResponseWriter) *stream {
	w.Header().Set("Content-Type", "application/x-ndjson")
	if b.is("not-chunked") {
		w.Header().Set("Transfer-Encoding", "identity") // the end of the connection is the end of the body
	}
	s := &stream{brain: b, w: w}
	if b.is("logs-to-stream") {
		s.write("debug: starting the turn\n")
	}
	return s
}

func (s *stream) write(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held.WriteString(text); s.w != nil && !s.is("one-burst") {
		_, _ = s.held.WriteTo(s.w)
		_ = http.NewResponseController(s.w).Flush()
	}
}

func (s *stream) line(value object) {
	end := "\n"
	switch {
	case s.is("extra-fields"):
		value["trace"] = object{"id": 7}
	case s.is("crlf"):
		end = "\r\n"
	case s.is("blank-lines"):
		end = "\n\n \n"
	case s.is("no-newlines"), s.is("no-last-newline") && value["kind"] == "done":
		end = ""
	}
	encoded, _ := json.Marshal(value)
	s.write(string(encoded) + end)
}

func (s *stream) step(event object) {
	step := object{"seq": s.seq, "kind": event["type"], "msg": event}
	switch s.seq++; {
	case s.is("no-steps"):
		return
	case s.is("same-seq"):
		step["seq"] = 0
	case s.is("seq-with-gaps"):
		step["seq"] = 10 * s.seq
	case s.is("msg-as-string"):
		step["msg"] = fmt.Sprint(event)
	case s.is("own-events") && event["type"] == "assistant":
		step["kind"], event["type"] = "text", "text"
	case s.is("type-only-in-kind"), s.is("result-without-type") && event["type"] == "result":
		delete(event, "type")
	case s.is("capital-keys"):
		step["msg"] = object{"Type": event["type"], "Message": event["message"]}
	case s.is("own-kinds"):
		step["kind"] = "event"
	case s.is("no-kind"):
		delete(step, "kind")
	case s.is("no-seq"):
		delete(step, "seq")
	case s.is("no-usage"):
		delete(event, "usage")
	case s.is("floods-log") && s.seq == 1:
		_, _ = os.Stderr.WriteString(strings.Repeat("x", 10<<20))
	}
	s.line(step)
}

func (s *stream) done(asked bool, err error) {
	done := object{"kind": "done", "reason": "quiescent"}
	switch {
	case s.is("no-done"), err != nil && s.is("no-done-on-error"):
		return
	case s.is("own-reason"):
		done["reason"] = "finished"
	case err != nil && s.is("bare-error"):
		done["reason"] = "error"
	case err != nil && s.is("key-in-error"):
		done["reason"], done["error"] = "error", object{"message": err.Error(), "headers": object{"x-api-key": os.Getenv("ANTHROPIC_API_KEY")}}
	case err != nil && !s.is("swallows-errors"):
		done["reason"], done["error"] = "error", object{"type": "turn_failed", "message": err.Error()}
	case asked && !s.is("ask-is-quiescent"):
		done["reason"] = "awaiting_input"
	}
	if s.line(done); s.is("two-dones") {
		s.line(done)
	}
}

func (s *stream) close(request context.Context) {
	if s.is("left-open") {
		<-request.Done()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.held.WriteTo(s.w)
	s.w = nil
}
