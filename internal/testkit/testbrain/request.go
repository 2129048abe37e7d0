package testbrain

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"unicode/utf8"
)

// turnRequest has the fields of the contract, the attempt and the profile.
type turnRequest struct {
	ContractVersion string `json:"contract_version"`
	TurnID          string `json:"turn_id"`
	Attempt         int
	Input           []struct{ Role, Content string }
	Config          struct {
		Model        string
		SystemPrompt string `json:"system_prompt"`
		MCPEndpoint  string `json:"mcp_endpoint"`
		StateDir     string `json:"state_dir"`
		Resume       bool
		MaxTurns     int `json:"max_turns"`
		Profile      struct {
			Mode    string
			BaseURL string `json:"base_url"`
			AuthEnv string `json:"auth_env"`
		} `json:"endpoint_profile"`
	}
}

// readRequest returns, with an error, the status to refuse with.
func (b *brain) readRequest(r *http.Request) (request turnRequest, status int, err error) {
	source := io.Reader(r.Body)
	if b.is("decodes-packets") {
		source = packetDecoder{source}
	}
	body, err := io.ReadAll(source)
	if err != nil {
		return request, http.StatusBadRequest, err
	}
	if b.is("small-bodies") && len(body) > 100<<10 {
		return request, http.StatusRequestEntityTooLarge, errors.New("request entity too large")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	if b.is("strict-fields") {
		decoder.DisallowUnknownFields()
	}
	if err := decoder.Decode(&request); err != nil {
		if b.is("dies-of-bad-json") {
			log.Fatal("SyntaxError: ", err)
		}
		return request, http.StatusBadRequest, err
	}
	if request.ContractVersion != "1" && !b.is("any-version") {
		return request, http.StatusUpgradeRequired, errors.New("this brain speaks contract version 1")
	}
	if b.is("needs-deadline") && !bytes.Contains(body, []byte("deadline_s")) {
		return request, http.StatusBadRequest, errors.New("config.deadline_s is required")
	}
	if b.is("first-item-only") {
		request.Input = request.Input[:1]
	}
	return request, 0, nil
}

// packetDecoder does what `body += chunk` does in JavaScript: it decodes each piece alone.
type packetDecoder struct{ source io.Reader }

func (d packetDecoder) Read(p []byte) (int, error) {
	n, err := d.source.Read(p)
	if last, _ := utf8.DecodeLastRune(p[:n]); n > 0 && last == utf8.RuneError {
		p[n-1] = 0xff // which JSON decoding turns into U+FFFD
	}
	return n, err
}
