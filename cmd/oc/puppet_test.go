package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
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
	var slow slowCall
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"ready","contract_version":"1","busy":%t}`, busy.Load())
	})
	mux.HandleFunc("POST /turn", func(w http.ResponseWriter, r *http.Request) {
		busy.Store(true)
		p := &puppet{w: w, ctx: r.Context(), slow: &slow, done: `{"kind":"done","reason":"quiescent"}`}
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
	slow     *slowCall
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
	case "notice-abort-late":
		late, notice := context.WithCancel(context.Background())
		context.AfterFunc(p.ctx, func() { time.AfterFunc(50*time.Millisecond, notice) })
		p.ctx = late
	case "unless-aborted":
		if p.ctx.Err() == nil {
			p.obey(rest)
		}
	case "hang":
		time.Sleep(time.Hour)
	case "stay-busy":
		p.stayBusy = true
	case "encode":
		p.w.Header().Set("Content-Encoding", rest)
	case "open-events":
		request, _ := http.NewRequest(http.MethodGet, p.request.Config.MCPEndpoint, nil)
		request.Header.Set("Accept", "text/event-stream")
		p.text(statusOf(http.DefaultClient.Do(request))) //nolint:bodyclose // that is the instruction
	case "call-through-proxy":
		proxy, _ := url.Parse(os.Getenv("HTTP_PROXY"))
		client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
		p.text(statusOf(client.Post(p.request.Config.MCPEndpoint, "application/json", nil))) //nolint:bodyclose // only the status matters
	case "begin-call":
		p.slow.begin(rest)
	case "end-call":
		p.text(p.slow.end())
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
	case "show":
		p.text(describePath(path))
	case "daemon":
		_ = exec.Command("setsid", "-f", "sh", "-c", "read _ <>"+rest).Run()
	}
}

func describePath(path string) string {
	if target, err := os.Readlink(path); err == nil {
		return "links to " + target
	}
	if entries, err := os.ReadDir(path); err == nil {
		listing := "holds"
		for _, entry := range entries {
			listing += " " + entry.Name()
		}
		return listing
	}
	info, err := os.Stat(path)
	if err != nil {
		return err.Error()
	}
	content, _ := os.ReadFile(path)
	return fmt.Sprintf("%o %s", info.Mode().Perm(), content)
}

func statusOf(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	return response.Status + " " + response.Header.Get("Content-Type")
}

// slowCall is a model request whose body is sent later than its header.
type slowCall struct{ end func() (status string) }

// begin returns once the gateway asks for the body.
func (c *slowCall) begin(model string) {
	roots := x509.NewCertPool()
	certificates, _ := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	roots.AppendCertsFromPEM(certificates)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, ExpectContinueTimeout: time.Hour}
	body, writer := io.Pipe()
	asked, answered := make(chan struct{}), make(chan string)
	ctx := httptrace.WithClientTrace(context.Background(), &httptrace.ClientTrace{Got100Continue: func() { close(asked) }})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "https://api.anthropic.com/v1/messages", body)
	request.Header = http.Header{"Expect": {"100-continue"}, "X-Api-Key": {os.Getenv("ANTHROPIC_API_KEY")}, "Anthropic-Version": {"2023-06-01"}}
	go func() { answered <- statusOf(transport.RoundTrip(request)) }() //nolint:bodyclose // only the status matters
	<-asked
	c.end = func() string {
		fmt.Fprintf(writer, `{"model":%q,"max_tokens":9,"messages":[{"role":"user","content":"hi"}]}`, model)
		writer.Close()
		return <-answered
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
