package expect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/scenario"
)

// shownBytes is about how much of a text a miss shows.
const shownBytes = 300

var (
	sentence = regexp.MustCompile(`[^\n]*?(?:[.!?] |\n|$)`)
	word     = regexp.MustCompile(`[\pL\pN]+`)
)

// toVerb words what a match asks for, as in `not to say "sorry"`.
func toVerb(verb string, match scenario.Match) string {
	if match.Not != nil {
		return "not to " + verb + " " + match.Not.String()
	}
	return "to " + verb + " " + match.String()
}

// nearest quotes a short text whole. Of a long one, it quotes the part that broke the match, or that is most like what is missing.
func (j *judge) nearest(text string, match scenario.Match) string {
	if text = j.Mask(text); len(text) <= shownBytes {
		return fmt.Sprintf("%q", text)
	}
	start := likeliest(text, match.Text+match.Regex)
	for _, banned := range match.Not {
		if at := banned.Index(text); at >= 0 && banned.Not == nil {
			start = max(0, at-shownBytes/3)
		}
	}
	part := strings.ToValidUTF8(text[start:min(len(text), start+shownBytes)], "")
	if start+shownBytes < len(text) {
		part += "…"
	}
	if start > 0 {
		part = "…" + part
	}
	return fmt.Sprintf("%q", part)
}

// likeliest is the offset of the first sentence that has most of the wanted words.
func likeliest(text, wanted string) (start int) {
	const searchedBytes = 1 << 20
	words, best := word.FindAllString(strings.ToLower(wanted), -1), 0
	for _, span := range sentence.FindAllStringIndex(text[:min(len(text), searchedBytes)], -1) {
		has, score := word.FindAllString(strings.ToLower(text[span[0]:span[1]]), -1), 0
		for _, w := range words {
			if slices.Contains(has, w) {
				score += len(w)
			}
		}
		if score > best {
			start, best = span[0], score
		}
	}
	return start
}

// listed joins the first few of many.
func listed[T any](items []T, describe func(T) string) string {
	const most = 6
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, describe(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(texts, "; ")
}
