package route

import (
	"regexp"
	"strings"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/gateway/models"
)

// ManagedProfile is the endpoint_profile of an organisation on the platform's model credit.
func ManagedProfile(sdk contract.SDK, model string) *contract.EndpointProfile {
	if sdk == contract.SDKCodex || Vendor(model) == OpenAI {
		return &contract.EndpointProfile{Mode: "managed", BaseURL: "https://" + contract.ManagedHost + "/api/v1", AuthEnv: "OPENAI_API_KEY"}
	}
	return &contract.EndpointProfile{Mode: "managed", BaseURL: "https://" + contract.ManagedHost + "/api", AuthEnv: "ANTHROPIC_AUTH_TOKEN"}
}

var (
	claudeSnapshot = regexp.MustCompile(`-(\d{8}|latest)$`)
	claudeVersion  = regexp.MustCompile(`-(\d)-(\d)\b`)
	openAIName     = regexp.MustCompile(`^(gpt-|o\d)`)
)

// ManagedModel is OpenRouter's name for a model: it has its maker's prefix, and Claude's version has a dot.
func ManagedModel(model string) string {
	if name := strings.TrimPrefix(model, OpenRouter+"/"); strings.Contains(name, "/") {
		model = name
	}
	if vendor := Vendor(model); vendor != "" && !strings.Contains(model, "/") {
		model = vendor + "/" + model
	}
	if Vendor(model) == Anthropic {
		model = claudeVersion.ReplaceAllString(claudeSnapshot.ReplaceAllString(model, ""), "-$1.$2")
	}
	return model
}

// Vendor is who makes a model, if its name tells.
func Vendor(model string) string {
	switch parts := strings.Split(model, "/"); {
	case len(parts) > 1:
		return parts[len(parts)-2]
	case models.Named(model).Claude():
		return Anthropic
	case openAIName.MatchString(model):
		return OpenAI
	}
	return ""
}
