package wire

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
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
	// NamesWait is true if it came with a Retry-After header.
	NamesWait bool
	// means is set where the body says more than Status does, or something else.
	means int
}

// PlainStatus is the status that says by itself what went wrong. Providers also
// report a lack of money as 400, 403 or 429, and a passing limit as 402.
func (f *Fault) PlainStatus() int {
	if f.Status == http.StatusPaymentRequired && f.NamesWait {
		return http.StatusTooManyRequests
	}
	// Anthropic has no code for these two.
	if strings.Contains(f.Message, "credit balance is too low") || spendLimit.MatchString(f.Message) {
		return http.StatusPaymentRequired
	}
	return cmp.Or(f.means, f.Status)
}

var spendLimit = regexp.MustCompile(`specified (workspace )?API usage limits`)

type errorObject struct {
	Type    string
	Message string
	// Code is a word at OpenAI, and an HTTP status at OpenRouter and in llama.cpp.
	Code any
	// Details is Anthropic's, and Metadata is OpenRouter's.
	Details struct {
		ErrorCode string `json:"error_code"`
	}
	Metadata struct {
		LimitSource string `json:"limit_source"`
		ErrorType   string `json:"error_type"`
		// Reasons come from moderation, and Patterns from a guardrail.
		Reasons, Patterns json.RawMessage
	}
}

// meaning returns the plain status of an error that came with status, or 0 if that is plain already.
func (e errorObject) meaning(status int) int {
	word, _ := e.Code.(string)
	switch {
	case e.Metadata.LimitSource == "openrouter_in_flight_budget":
		return http.StatusTooManyRequests
	case slices.ContainsFunc([]string{word, e.Type, e.Details.ErrorCode, e.Metadata.LimitSource}, meansOutOfMoney):
		return http.StatusPaymentRequired
	case status == http.StatusForbidden && e.blocksContent():
		return http.StatusBadRequest
	}
	return 0
}

func (e errorObject) blocksContent() bool {
	return present(e.Metadata.Reasons) || present(e.Metadata.Patterns) || strings.HasPrefix(e.Message, "Request blocked") ||
		e.Metadata.ErrorType == "content_policy_violation" || e.Metadata.ErrorType == "refusal"
}

func meansOutOfMoney(code string) bool {
	switch code {
	case "billing_error", "enforced_spend_limit_reached", // Anthropic
		"insufficient_quota", "credit_balance_exhausted", "organization_usage_limit_exceeded", // OpenAI
		"organization_spend_limit_exceeded", "project_spend_limit_exceeded", "api_key_spend_limit_exceeded",
		"openrouter_guardrail_budget", "openrouter_workspace_budget", "openrouter_key_limit":
		return true
	}
	return false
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
	fault.Status = cmp.Or(fault.Status, statusOf(fault.Code), statusOf(e.Type), e.meaning(0), http.StatusInternalServerError)
	fault.means = e.meaning(fault.Status)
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
	case "permission_error":
		return http.StatusForbidden
	case "rate_limit_error", "rate_limit_exceeded":
		return http.StatusTooManyRequests
	case "overloaded_error":
		return StatusOverloaded
	}
	return 0
}
