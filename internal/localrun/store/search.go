package store

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

const (
	// MaxHits ends a search.
	MaxHits = 100
	// MaxSearchedBytes is the size from which an event or a record is passed over.
	MaxSearchedBytes = 4 << 20
	// hitContext is how many bytes a hit shows on each side.
	hitContext = 80
)

// Hit is where a text was found: in an event, or if Record is set, in the trace.
type Hit struct {
	Turn   int
	Type   string
	Record *trace.Record
	// Before and After are a little of what surrounds the Match.
	Before, Match, After string
}

// Found is the result of a search, in the order of the turns.
type Found struct {
	Hits []Hit
	// TooLarge counts what was passed over.
	TooLarge int
}

// Search looks for a text in any case: in the messages and errors, the tool calls, the model's replies and the log.
// Each model request repeats the one before, so only the last is searched, for its system prompt and whatever else the brain adds.
// mask is applied to a text before it is searched.
func (r *Reader) Search(ctx context.Context, text string, from *trace.Reader, mask func(string) string) (Found, error) {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")))
	if err != nil {
		return Found{}, err
	}
	s := &search{pattern: pattern, lower: strings.ToLower(text), mask: mask}
	bounded := *r
	bounded.MaxBody = MaxSearchedBytes
	if err := s.events(ctx, &bounded, from); err != nil {
		return Found{}, err
	}
	err = s.trace(ctx, from)
	slices.SortStableFunc(s.Hits, func(a, b Hit) int { return cmp.Compare(a.Turn, b.Turn) })
	return s.Found, err
}

type search struct {
	Found
	pattern *regexp.Regexp
	// lower spares most texts the pattern, which is slow.
	lower string
	mask  func(string) string
}

func (s *search) events(ctx context.Context, session *Reader, from *trace.Reader) error {
	turn := 1
	for event, err := range session.Events(ctx, 0) {
		if err != nil || len(s.Hits) == MaxHits {
			return err
		}
		switch event.Type {
		case contract.EventTurnCompleted:
			turn++
			continue
		case contract.EventUserMessage, contract.EventAgentMessage, contract.EventRuntimeError:
		case contract.EventToolCall, contract.EventToolFailed, contract.EventExecCompleted, contract.EventModelError:
			if _, traced := from.Span(turn); traced { // and the trace has these in full
				continue
			}
		default:
			continue
		}
		if contract.BodyOf[struct{ Abridged int }](event).Abridged > 0 {
			s.TooLarge++
		}
		s.look(event.Body, Hit{Turn: turn, Type: event.Type})
	}
	return nil
}

func (s *search) trace(ctx context.Context, from *trace.Reader) error {
	read := func(record trace.Record, turn int) error {
		body, err := from.Body(record)
		s.look(body, Hit{Turn: turn, Type: record.Type, Record: &record})
		return err
	}
	var request trace.Record
	turn := 0
	for record, err := range from.Records(trace.Whole()) {
		turn = max(turn, record.Turn)
		switch err = cmp.Or(err, ctx.Err()); {
		case err != nil || len(s.Hits) == MaxHits:
			return err
		case record.IsMainRequest() && record.Turn > 0:
			request = record
		case record.Type == trace.TypeModelRequest, record.Type == trace.TypeTurnRequest, record.Type == trace.TypeStep:
		case record.Size() >= MaxSearchedBytes:
			s.TooLarge++
		default:
			if err := read(record, turn); err != nil {
				return err
			}
		}
	}
	if request.Seq == 0 {
		return nil
	}
	return read(request, request.Turn)
}

// look adds a hit for the first of a body's texts that matches. The names of its members do not count.
func (s *search) look(body []byte, hit Hit) {
	tokens := jsontext.NewDecoder(bytes.NewReader(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for len(s.Hits) < MaxHits {
		token, err := tokens.ReadToken()
		if err != nil {
			return
		}
		within, count := tokens.StackIndex(tokens.StackDepth())
		if token.Kind() != '"' || within == '{' && count%2 == 1 {
			continue
		}
		text := s.mask(token.String())
		if !strings.Contains(strings.ToLower(text), s.lower) {
			continue
		}
		if at := s.pattern.FindStringIndex(text); at != nil {
			hit.Before, hit.Match = strings.ToValidUTF8(text[max(0, at[0]-hitContext):at[0]], ""), text[at[0]:at[1]]
			hit.After = strings.ToValidUTF8(text[at[1]:min(len(text), at[1]+hitContext)], "")
			s.Hits = append(s.Hits, hit)
			return
		}
	}
}
