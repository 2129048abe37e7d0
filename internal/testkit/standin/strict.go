package standin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/rules"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// Strict holds each request to the scripted model's rules before provider gets it. It tells
// refused of a broken rule, since a brain may get past a refusal by trying something else.
func Strict(provider http.Handler, refused func(error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		api := wire.API(path.Base(strings.TrimSuffix(r.URL.Path, "/completions")))
		if err := Check(api, r.Header, withoutDialect(r.URL.Path, body)); err != nil {
			refused(err)
			answer{w: w}.reject(http.StatusBadRequest, "invalid_request_error", err.Error())
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		provider.ServeHTTP(w, r)
	})
}

// withoutDialect takes out what other providers allow in their copy of an API, and its maker refuses.
func withoutDialect(urlPath string, body []byte) []byte {
	var request object
	if json.Unmarshal(body, &request) != nil {
		return body
	}
	switch thinking, _ := request["thinking"].(object); {
	case urlPath == "/api/v1/messages": // OpenRouter
		delete(request, "session_id")
	case urlPath == "/anthropic/v1/messages" && thinking["type"] == "enabled": // DeepSeek needs no budget
		delete(request, "thinking")
	case urlPath == "/responses", urlPath == "/api/v1/responses": // both read reasoning from its text, and do not look its id up
		items, _ := request["input"].([]any)
		for _, item := range items {
			if item, _ := item.(object); item["type"] == "reasoning" && item["content"] != nil {
				delete(item, "id")
			}
		}
	default:
		return body
	}
	return wire.Encode(request)
}

// Check returns why a provider would refuse a request.
func Check(api wire.API, header http.Header, body []byte) error {
	request, err := wire.Parse(api, body)
	if err != nil {
		return err
	}
	request.Header = header
	if refusal := rules.Check(request, rules.Setting{Foreign: true}); refusal != nil {
		return fmt.Errorf("the request breaks %s: %s\n%.2000s", refusal.Rule.ID, refusal.Message, body)
	}
	return nil
}
