package rules

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/localrun/gateway/simulator/stamp"
	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// MaxRequestBytes is Anthropic's limit. OpenAI names none, so oc has the same for it.
const MaxRequestBytes = 128 << 20

const (
	bytesPerToken = 4
	// attachmentTokens is about what a large image costs, whatever its size in bytes.
	attachmentTokens = 1600
)

// Tokens estimates what so many bytes of text count.
func Tokens(bytes int) int64 { return int64(bytes/bytesPerToken + 1) }

// InputTokens estimates the whole of a request, with the stored conversation that it continues.
func InputTokens(r wire.Request) int64 {
	before, _ := stamp.Read(r.Previous)
	return int64(before.Tokens) + Tokens(len(r.Body)-attachedBytes(r.JSON))
}

// attachedBytes is by how much images and files are larger than the text that would count the same.
func attachedBytes(node *wire.Node) (excess int) {
	const worth = attachmentTokens * bytesPerToken
	if node == nil || len(node.Raw) <= worth {
		return 0
	}
	if node.Get("type").Is("base64", "image_url", "input_image", "input_file", "file", "input_audio", "computer_screenshot") {
		return len(node.Raw) - worth
	}
	for _, child := range slices.Concat(node.Members(), node.List()) {
		excess += attachedBytes(child)
	}
	return excess
}

// TooLarge is the refusal of a body of more than MaxRequestBytes, which is never read whole.
func TooLarge(api wire.API) *Refusal {
	return refuseUnread(api, "size", "Request exceeds the maximum allowed number of bytes.")
}

// Unreadable is the refusal of a body for which wire.Parse gave this error.
func Unreadable(api wire.API, err error) *Refusal {
	if api == wire.Messages {
		return refuseUnread(api, "json", "The request body is not valid JSON ("+err.Error()+")")
	}
	return refuseUnread(api, "json", "We could not parse the JSON body of your request ("+err.Error()+")")
}

func refuseUnread(api wire.API, name, message string) *Refusal {
	_, table := examine(wire.Request{API: api}, Setting{})
	i := slices.IndexFunc(table.Rules, func(rule Rule) bool { return rule.ID == table.Name+"/"+name })
	return newRefusal(api, table.Rules[i], &flaw{message: message})
}

// bodyRules come first in each table. The reader of the body finds their flaws.
func bodyRules(sizeSource string) []Rule {
	foundByReader := func(*request) *flaw { return nil }
	return []Rule{{
		ID: "size", Status: http.StatusRequestEntityTooLarge, Source: sizeSource, check: foundByReader,
		Says: fmt.Sprintf("The body is at most %d MB.", MaxRequestBytes>>20),
		Fix:  "Keep bulky data in hands, and cut long tool results before they go into the history.",
	}, {
		ID: "json", Source: "Every provider; the two limits are `oc`'s own", check: foundByReader,
		Says: fmt.Sprintf("The body is one JSON object, at most %d deep and of at most %d million values.", wire.MaxDepth, wire.MaxValues/1_000_000),
		Fix:  "Encode the request once, with a JSON library, and send it uncompressed.",
	}}
}

// HoldsKey reports whether a request carries the key, in either provider's header.
func HoldsKey(header http.Header, key string) bool {
	return header.Get("X-Api-Key") == key || strings.HasSuffix(header.Get("Authorization"), " "+key)
}

const shortenHistory = "Drop or summarise the oldest turns, keeping each call with its result, and cut long tool results."
