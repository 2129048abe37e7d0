// Package standin is a model provider for tests. Its answers follow the providers'
// documentation and share no code with the gateway, so that each checks the other.
package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Step is the answer to one request. In its texts, KEY stands for the key
// that the request carried.
type Step struct {
	Reasoning, Text string
	// Tool is called by this name, with Args as JSON.
	Tool, Args string
	// Status and Body replace the whole answer.
	Status int
	Body   string
	// Hang holds the request until the client leaves.
	Hang bool
}

// Request is a request that the provider got.
type Request struct {
	URI    string
	Header http.Header
	Body   string
}

// Provider answers in the API that a request's path names, and repeats its last step.
type Provider struct {
	// Key, if set, is demanded of every request.
	Key   string
	Steps []Step

	mu       sync.Mutex
	requests []Request
}

// Requests returns the requests so far.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	number := len(p.requests)
	p.requests = append(p.requests, Request{r.RequestURI, r.Header, string(body)})
	p.mu.Unlock()

	key := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	step := p.Steps[min(number, len(p.Steps)-1)]
	for _, text := range []*string{&step.Reasoning, &step.Text, &step.Args, &step.Body} {
		*text = strings.ReplaceAll(*text, "KEY", key)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Echo", key)
	a := answer{w: w, Step: step, id: fmt.Sprint(number)}
	switch {
	case p.Key != "" && key != p.Key:
		a.reject(http.StatusUnauthorized, "authentication_error", "Incorrect API key provided: "+key)
	case step.Hang:
		<-r.Context().Done()
	case step.Status != 0:
		if strings.HasPrefix(step.Body, "data:") || strings.HasPrefix(step.Body, "event:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		w.WriteHeader(step.Status)
		_, _ = io.WriteString(w, step.Body)
	case strings.HasSuffix(r.URL.Path, "/messages"):
		a.messages(body)
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		a.chat(body, p.Steps)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		a.responses()
	default:
		http.NotFound(w, r)
	}
}

type object = map[string]any

type answer struct {
	Step
	w  http.ResponseWriter
	id string
}

func (a answer) reject(status int, kind, message string) {
	a.w.WriteHeader(status)
	_ = json.NewEncoder(a.w).Encode(object{"type": "error", "error": object{"type": kind, "message": message}})
}

// send writes one event. One with a type is named by it.
func (a answer) send(data object) {
	a.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	if name, named := data["type"]; named {
		fmt.Fprintf(a.w, "event: %s\n", name)
	}
	encoded, _ := json.Marshal(data)
	fmt.Fprintf(a.w, "data: %s\n\n", encoded)
	_ = http.NewResponseController(a.w).Flush()
}

// tokens divides text as a model would.
func tokens(text string) []string {
	var pieces []string
	for piece := range slices.Chunk([]rune(text), 5) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}
