package inspector

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/dev"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/scenario"
)

// reply answers the request that is held.
func reply(r *http.Request, driver *dev.Driver) error {
	written, err := readReply(r)
	if err != nil {
		return err
	}
	id, _ := strconv.Atoi(r.PostFormValue("held")) // none has the ID 0
	if !driver.Hold().Answer(id, written) {
		return problem.New(problem.Conflict, "that request no longer waits").Hint("another tab has answered it, or the brain has given up on it")
	}
	return nil
}

// readReply returns nil if the script is to answer.
func readReply(r *http.Request) (*scenario.Reply, error) {
	switch kind := r.PostFormValue("kind"); {
	case r.PostForm.Has("scripted"):
		return nil, nil
	case kind == "text":
		return &scenario.Reply{Text: typed(r, "text"), Empty: typed(r, "text") == ""}, nil
	case kind == "error":
		return errorReply(r)
	case kind == "other":
		call := &scenario.Reply{Call: strings.TrimSpace(r.PostFormValue("tool"))}
		if call.Call == "" {
			return nil, problem.New(problem.Local, "the call names no tool").Hint("give the name of one that the request offers")
		}
		if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(r.PostFormValue("args")), "{}")), &call.Args); err != nil {
			return nil, problem.New(problem.Local, "the arguments are no JSON object: %w", err).Hint(`write them as in {"path": "notes.txt"}`)
		}
		return call, nil
	case slices.Contains(contract.Tools(), kind):
		return callReply(r, kind)
	}
	return nil, problem.New(problem.Local, "the reply is of no kind").Hint("choose text, a tool or an error")
}

func errorReply(r *http.Request) (*scenario.Reply, error) {
	status, err := strconv.Atoi(r.PostFormValue("status"))
	if err != nil || status < 400 || status > 599 {
		return nil, problem.New(problem.Local, "the error has no status from 400 to 599").Hint("choose one from the list")
	}
	failure := &scenario.Reply{Error: status, Text: typed(r, "reason")}
	if r.PostForm.Has("retry") {
		failure.RetryAfter = new(time.Duration)
	}
	return failure, nil
}

// callReply leaves out an argument that is empty, as a model may, but for a file's content.
func callReply(r *http.Request, tool string) (*scenario.Reply, error) {
	call := &scenario.Reply{Call: tool, Args: map[string]any{}}
	for _, name := range contract.ToolArguments(tool) {
		switch text := typed(r, tool+"."+name); {
		case text == "" && name != "content":
		case name != "timeout":
			call.Args[name] = text
		default:
			seconds, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil {
				return nil, problem.New(problem.Local, "the timeout %.50q is no whole number", text).Hint("give seconds, or leave it empty")
			}
			call.Args[name] = seconds
		}
	}
	return call, nil
}
