package wire

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

const maxFaultMessage = 2000

// Fault is an error that a provider reported.
type Fault struct {
	// Status is the HTTP status, or for an error inside a stream, its equivalent.
	Status int
	// Code is the provider's word for it, such as insufficient_quota.
	Code    string
	Message string
}

type errorObject struct {
	Type    string
	Message string
	// Code is a word at OpenAI, and an HTTP status at OpenRouter and in llama.cpp.
	Code any
}

// ReadFault reads the body of an error. With status 0, it infers one.
func ReadFault(status int, body []byte) *Fault {
	var outer struct {
		errorObject
		Error json.RawMessage
	}
	_ = json.Unmarshal(body, &outer) // what does not fit stays empty, and then the body itself is the message
	e := outer.errorObject
	if json.Unmarshal(outer.Error, &e.Message) != nil {
		_ = json.Unmarshal(outer.Error, &e) // as above
	}
	word, _ := e.Code.(string)
	fault := &Fault{Status: status, Code: cmp.Or(word, e.Type), Message: cmp.Or(e.Message, strings.TrimSpace(string(body)), http.StatusText(status))}
	if number, _ := e.Code.(float64); status == 0 && number >= 400 && number < 600 {
		fault.Status = int(number)
	}
	fault.Status = cmp.Or(fault.Status, statusOf(fault.Code), statusOf(e.Type), http.StatusInternalServerError)
	if len(fault.Message) > maxFaultMessage {
		fault.Message = strings.ToValidUTF8(fault.Message[:maxFaultMessage], "") + "…"
	}
	return fault
}

func statusOf(code string) int {
	switch code {
	case "invalid_request_error", "invalid_prompt", "context_length_exceeded":
		return http.StatusBadRequest
	case "authentication_error", "invalid_api_key":
		return http.StatusUnauthorized
	case "billing_error", "insufficient_quota":
		return http.StatusPaymentRequired
	case "permission_error":
		return http.StatusForbidden
	case "rate_limit_error", "rate_limit_exceeded":
		return http.StatusTooManyRequests
	case "overloaded_error":
		return StatusOverloaded
	}
	return 0
}
