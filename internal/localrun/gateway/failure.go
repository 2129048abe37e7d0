package gateway

import (
	"net/http"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// The classes of a model's failure, as the code of error.model.
const (
	FailureAuth           = "auth"
	FailureQuota          = "quota"
	FailureRateLimit      = "rate_limit"
	FailureUnavailable    = "unavailable"
	FailureInvalidRequest = "invalid_request"
)

func classify(fault *wire.Fault) *contract.Failure {
	failure := &contract.Failure{Code: FailureInvalidRequest, Message: fault.Message}
	switch status := fault.PlainStatus(); {
	case status == http.StatusPaymentRequired:
		failure.Code = FailureQuota
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Code = FailureAuth
	case status == http.StatusTooManyRequests:
		failure.Code, failure.Retriable = FailureRateLimit, true
	case status == http.StatusRequestTimeout, status >= 500:
		failure.Code, failure.Retriable = FailureUnavailable, true
	}
	return failure
}

// failFast sends an error that Anthropic's and OpenAI's clients do not retry for minutes.
func failFast(w http.ResponseWriter, api API, status int, message string) {
	w.Header().Set("X-Should-Retry", "false")
	wire.WriteError(w, api, status, message)
}
