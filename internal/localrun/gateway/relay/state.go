package relay

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// The provider's reasoning travels in a reasoning item's encrypted_content,
// which the brain stores and sends back without showing it. So the relay keeps
// nothing, and a session survives a restart of oc. It is encoded, not encrypted.
const (
	statePrefix  = "oc-relay"
	stateVersion = "1"
)

func packState(reasoning map[string]string) string {
	encoded, _ := json.Marshal(reasoning) // any strings can be encoded
	return strings.Join([]string{statePrefix, stateVersion, base64.RawURLEncoding.EncodeToString(encoded)}, ".")
}

// IsState reports whether a reasoning item's encrypted_content is the relay's, which no provider can read.
func IsState(encrypted string) bool { return strings.HasPrefix(encrypted, statePrefix+".") }

// openState returns nothing for another provider's state, which this one could not read.
func openState(state string) (reasoning map[string]string, err error) {
	rest, ours := strings.CutPrefix(state, statePrefix+".")
	if !ours {
		return nil, nil
	}
	version, payload, _ := strings.Cut(rest, ".")
	if version != stateVersion {
		return nil, fmt.Errorf("this oc cannot read reasoning state of format %.8s; upgrade oc, or start a new session", version)
	}
	encoded, err := base64.RawURLEncoding.DecodeString(payload)
	if err == nil {
		err = json.Unmarshal(encoded, &reasoning)
	}
	if err != nil {
		return nil, fmt.Errorf("the reasoning state that the brain sent back is damaged; start a new session: %w", err)
	}
	return reasoning, nil
}
