package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A request holds the whole conversation, and every pass over it delays the
// first token. encoding/json would take several times as long as these.

// Decode reads JSON as leniently as the providers do.
func Decode(data []byte, target any) error {
	return json.Unmarshal(data, target, json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Encode writes text, numbers and decoded JSON, which cannot fail. Raw JSON keeps its order.
func Encode(value any) []byte {
	options := json.JoinOptions(json.Deterministic(true), jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	data, _ := json.Marshal(value, options) // these options take all that Decode does
	return data
}

// UnmarshalJSONFrom accepts a string or a list.
func (c *Content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, (*[]Part)(c))
	}
	*c = Content{{Type: "text"}}
	return json.UnmarshalDecode(decoder, &(*c)[0].Text)
}

// UnmarshalJSONFrom accepts a string or a list.
func (items *Items) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, (*[]Item)(items))
	}
	*items = Items{{Role: "user"}}
	return json.UnmarshalDecode(decoder, &(*items)[0].Content)
}
