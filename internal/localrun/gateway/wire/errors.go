package wire

import (
	"cmp"
	"net/http"
)

// StatusOverloaded is Anthropic's own status.
const StatusOverloaded = 529

// Error is a failure in a provider's words.
type Error struct {
	Status int
	// Code is OpenAI's code, or Anthropic's error_code. Param is OpenAI's name for the offending part.
	Code, Param, Message string
}

// NewError returns an error with the code that goes with its status.
func NewError(api API, status int, message string) Error {
	e := Error{Status: status, Message: message}
	if api != Messages {
		kind, code := openAIErrorType(status)
		e.Code = cmp.Or(code, kind)
	}
	return e
}

// Body is the error in the shape of api.
func (e Error) Body(api API) Object {
	if api != Messages {
		kind, _ := openAIErrorType(e.Status)
		return Object{"error": Object{"type": kind, "code": orNull(e.Code), "param": orNull(e.Param), "message": e.Message}}
	}
	inner := Object{"type": anthropicErrorType(e.Status), "message": e.Message}
	if e.Code != "" {
		inner["details"] = Object{"error_code": e.Code}
	}
	return Object{"type": "error", "error": inner, "request_id": NewID("req_")}
}

// WriteError fails a request as api's provider would.
func WriteError(w http.ResponseWriter, api API, status int, message string) {
	WriteJSON(w, status, NewError(api, status, message).Body(api))
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func anthropicErrorType(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusPaymentRequired:
		return "billing_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case StatusOverloaded:
		return "overloaded_error"
	}
	if status >= 500 {
		return "api_error"
	}
	return "invalid_request_error"
}

func openAIErrorType(status int) (kind, code string) {
	switch {
	case status == http.StatusUnauthorized:
		return "invalid_request_error", "invalid_api_key"
	case status == http.StatusPaymentRequired:
		return "insufficient_quota", ""
	case status == http.StatusTooManyRequests:
		return "rate_limit_error", "rate_limit_exceeded"
	case status >= 500:
		return "server_error", ""
	}
	return "invalid_request_error", ""
}
