package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
)

// puppetMain is a brain that does what its input says, one instruction after
// each " ; ". An instruction that starts with "@N " is for attempt N alone.
func puppetMain() {
	var busy atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"ready","contract_version":"1","busy":%t}`, busy.Load())
	})
	mux.HandleFunc("POST /turn", func(w http.ResponseWriter, r *http.Request) {
		busy.Store(true)
		p := &puppet{w: w, ctx: r.Context(), done: `{"kind":"done","reason":"quiescent"}`}
		p.body, _ = io.ReadAll(r.Body)
		_ = json.Unmarshal(p.body, &p.request)
		for instruction := range strings.SplitSeq(p.request.Input[0].Content, " ; ") {
			p.obey(strings.TrimPrefix(instruction, fmt.Sprintf("@%d ", p.request.Attempt)))
		}
		busy.Store(p.stayBusy)
		p.line(p.done)
	})
	fmt.Fprintln(os.Stderr, "puppet is up")
	address := cmp.Or(os.Getenv("PUPPET_HOST"), "127.0.0.1") + ":" + cmp.Or(os.Getenv("PUPPET_PORT"), os.Getenv(contract.EnvBrainPort))
	fmt.Fprintln(os.Stderr, http.ListenAndServe(address, mux))
	os.Exit(1)
}

type puppet struct {
	w        http.ResponseWriter
	ctx      context.Context
	body     []byte
	request  contract.TurnRequest
	done     string
	stayBusy bool
}

func (p *puppet) obey(instruction string) {
	verb, rest, _ := strings.Cut(instruction, " ")
	count, _ := strconv.Atoi(rest)
	switch verb {
	case "text":
		p.text(rest)
	case "texts":
		for i := range count {
			p.text("step " + strconv.Itoa(i))
		}
	case "megabytes":
		p.text(strings.Repeat("x", count<<20))
	case "raw":
		p.line(rest)
	case "tokens":
		p.line(`{"kind":"result","msg":{"type":"result","usage":{"input_tokens":` + rest + `}}}`)
	case "call":
		p.text("got " + p.call(rest))
	case "bash":
		args, _ := json.Marshal(map[string]string{"command": rest})
		p.call("bash " + string(args))
	case "commands":
		for range count {
			p.call(`bash {"command":"true"}`)
		}
	case "done":
		p.done = rest
	case "call-after-done":
		p.line(p.done)
		// The adapter learns of done a moment after it is sent.
		for p.done = ""; !strings.HasPrefix(p.call(rest), "refused"); {
			continue
		}
	case "exit":
		os.Exit(count)
	case "wait":
		<-p.ctx.Done()
	case "hang":
		time.Sleep(time.Hour)
	case "stay-busy":
		p.stayBusy = true
	default:
		p.report(verb, rest)
	}
}

// report covers the instructions that tell of the brain's surroundings.
func (p *puppet) report(verb, rest string) {
	path := filepath.Join(p.request.Config.StateDir, rest)
	if inHome, ok := strings.CutPrefix(rest, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), inHome)
	} else if strings.HasPrefix(rest, "./") {
		path = rest
	}
	switch verb {
	case "request":
		p.text(string(p.body))
	case "env":
		p.text(strings.Join(os.Environ(), "\n"))
	case "pid":
		p.text("pid " + strconv.Itoa(os.Getpid()))
	case "tally":
		marks, _ := os.ReadFile(path)
		_ = os.WriteFile(path, append(marks, '|'), 0o600)
		p.text(fmt.Sprintf("%s=%d resume=%t", rest, len(marks)+1, p.request.Config.Resume))
	case "daemon":
		_ = exec.Command("setsid", "-f", "sh", "-c", "read _ <>"+rest).Run()
	}
}

func (p *puppet) line(text string) {
	fmt.Fprintln(p.w, text)
	_ = http.NewResponseController(p.w).Flush()
}

func (p *puppet) text(text string) {
	quoted, _ := json.Marshal(text)
	p.line(`{"kind":"assistant","msg":{"type":"assistant","message":{"content":[{"type":"text","text":` + string(quoted) + `}]}}}`)
}

// call takes "TOOL JSON", and returns the result's text.
func (p *puppet) call(toolAndArgs string) string {
	tool, args, _ := strings.Cut(toolAndArgs, " ")
	request, _ := http.NewRequest(http.MethodPost, p.request.Config.MCPEndpoint, strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+cmp.Or(args, "{}")+`}}`))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var answer struct {
		Result struct{ Content []struct{ Text string } }
		Error  struct{ Message string }
	}
	if _ = json.NewDecoder(response.Body).Decode(&answer); len(answer.Result.Content) == 0 {
		return answer.Error.Message
	}
	return answer.Result.Content[0].Text
}
