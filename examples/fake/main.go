// Command brain is a small OpenComputer brain with no SDK behind it. This file
// is its HTTP side: the health probe, one turn at a time, and the step stream.
package main

import (
	"cmp"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

const contractVersion = "1"

type object = map[string]any

type turnRequest struct {
	ContractVersion string `json:"contract_version"`
	TurnID          string `json:"turn_id"`
	Input           []struct {
		Content string `json:"content"`
	} `json:"input"`
	Config struct {
		Model        string          `json:"model"`
		SystemPrompt string          `json:"system_prompt"`
		MCPEndpoint  string          `json:"mcp_endpoint"`
		StateDir     string          `json:"state_dir"`
		MaxTurns     int             `json:"max_turns"`
		Profile      endpointProfile `json:"endpoint_profile"`
	} `json:"config"`
}

type server struct {
	model *model
	busy  atomic.Bool
}

func main() {
	model, err := newModel()
	if err != nil {
		log.Fatal(err)
	}
	s := &server{model: model}
	http.HandleFunc("GET /healthz", s.health)
	http.HandleFunc("POST /turn", s.turn)

	address := "127.0.0.1:" + cmp.Or(os.Getenv("OC_BRAIN_PORT"), "8080")
	log.Println("listening on", address)
	log.Fatal((&http.Server{Addr: address, ReadHeaderTimeout: time.Minute}).ListenAndServe())
}

func (s *server) health(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, object{"status": "ready", "contract_version": contractVersion, "busy": s.busy.Load()})
}

func (s *server) turn(w http.ResponseWriter, r *http.Request) {
	if !s.busy.CompareAndSwap(false, true) {
		refuse(w, http.StatusConflict, "busy", "a turn is already running")
		return
	}
	// The response closes after the handler returns, and so after this.
	defer s.busy.Store(false)

	// Go notices an aborted request only once its body has been read to the end.
	body, err := io.ReadAll(r.Body)
	var request turnRequest
	if err := cmp.Or(err, json.Unmarshal(body, &request)); err != nil {
		refuse(w, http.StatusBadRequest, "bad_request", err.Error())
		return
	}
	if request.ContractVersion != contractVersion {
		refuse(w, http.StatusUpgradeRequired, "contract_version", "this brain speaks contract version "+contractVersion)
		return
	}

	w.Header().Set("Content-Type", "application/x-ndjson")
	lines, seq := json.NewEncoder(w), 0
	emit := func(event object) {
		_ = lines.Encode(object{"seq": seq, "kind": event["type"], "msg": event}) // a failed write means an aborted request, which the context reports
		_ = http.NewResponseController(w).Flush()                                 // as above
		seq++
	}
	reason, err := runTurn(r.Context(), s.model, request, emit)
	done := object{"kind": "done", "reason": reason}
	if err != nil {
		log.Printf("%s: %v", request.TurnID, err)
		done["reason"], done["error"] = "error", object{"type": "turn_failed", "message": err.Error()}
	}
	_ = lines.Encode(done) // as above
}

func refuse(w http.ResponseWriter, status int, kind, message string) {
	reply(w, status, object{"error": object{"type": kind, "message": message}})
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a caller who has gone needs no answer
}
