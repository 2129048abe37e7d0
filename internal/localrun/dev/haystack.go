package dev

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
	"github.com/oc-runtime/oc/internal/redact"
)

// quoteEnd follows a message that a system prompt quotes, and not the same words in one of its own sentences.
var quoteEnd = regexp.MustCompile(`^ *(?:$|[\n"<])`)

// haystack is the parts of a request in which a user's message may be.
type haystack struct{ user, system string }

func newHaystack(prompt wire.Prompt) *haystack {
	texts := map[string][]string{wire.KindSystem: prompt.System}
	for _, entry := range prompt.History {
		texts[entry.Kind] = append(texts[entry.Kind], entry.Text)
	}
	return &haystack{strings.Join(texts[wire.KindUser], "\n"), strings.Join(texts[wire.KindSystem], "\n")}
}

// take finds a message, and removes it, so that one that is sent again does not stand for the earlier one.
// A variable's value may be masked in only one of the two, so the longest part without any is looked for.
func (h *haystack) take(message string) bool {
	parts := redact.BetweenMasks(message)
	message = strings.TrimSpace(slices.MaxFunc(parts, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	anything := func(string) bool { return true }
	return message == "" || cutLast(&h.user, message, anything) ||
		cutLast(&h.system, message, func(after string) bool { return len(parts) > 1 || quoteEnd.MatchString(after) })
}

// cutLast removes a message's last occurrence as whole words, so that "hi" is not found in "this". The message is not empty.
func cutLast(text *string, message string, mayFollow func(string) bool) (found bool) {
	inWord := func(c rune, _ int) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	for at := strings.LastIndex(*text, message); at >= 0; at = strings.LastIndex((*text)[:at], message) {
		before, after := (*text)[:at], (*text)[at+len(message):]
		// A part such as "token=" ends where the value's first word starts.
		joinsBefore := inWord(utf8.DecodeLastRuneInString(before)) && inWord(utf8.DecodeRuneInString(message))
		joinsAfter := inWord(utf8.DecodeLastRuneInString(message)) && inWord(utf8.DecodeRuneInString(after))
		if !joinsBefore && !joinsAfter && mayFollow(after) {
			*text = before + "\n" + after
			return true
		}
	}
	return false
}
