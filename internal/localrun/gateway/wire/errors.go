package wire

import (
	"cmp"
	"net/http"
)

// statusOverloaded is Anthropic's own status.
const statusOverloaded = 529

// WriteError fails a request as api's provider would.
func WriteError(w http.ResponseWriter, api API, status int, message string) {
	if api == Messages {
		WriteJSON(w, status, Object{"type": "error", "error": Object{"type": anthropicErrorType(status), "message": message}})
		return
	}
	kind, code := openAIErrorType(status)
	WriteJSON(w, status, Object{"error": Object{"type": kind, "code": cmp.Or(code, kind), "param": nil, "message": message}})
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
	case statusOverloaded:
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
