package validate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
	"github.com/oc-runtime/oc/internal/localrun/translate"
	"github.com/oc-runtime/oc/internal/redact"
)

// stream is what is kept of a step stream, in bounded memory however long that is.
type stream struct {
	// stepped fires at the first step.
	stepped    *signal
	trace      *trace.Writer
	secrets    redact.Set
	key        []byte
	translator translate.Translator

	steps    int
	lastSeq  *float64
	lastLine string
	done     *doneLine
	// longest is the size of the longest line.
	longest int
	// types and texts are the first few values of msg.type, and of the texts that the translator found.
	types, texts []string
	// Each of these describes the first line that breaks a rule.
	notJSON, badEnvelope, badSeq, afterDone, holdsKey string
}

// doneLine is kept in place of its Step, which would keep the whole line.
type doneLine struct {
	reason string
	// hasError means an error that is not empty, and message is the start of what that says.
	hasError bool
	message  string
}

func (s *stream) take(line contract.Line) {
	const kept = 20
	const enough = 64 << 10
	s.lastLine, s.longest = excerpt(s.secrets.String(string(line.Text[:min(len(line.Text), enough)]))), max(s.longest, len(line.Text))
	note := func(first *string, what string) {
		if *first == "" && what != "" {
			*first = fmt.Sprintf("line %d %s: %s", line.Number, what, s.lastLine)
		}
	}
	if bytes.Contains(line.Text, s.key) {
		note(&s.holdsKey, "holds the key")
	}
	step, err := line.Step()
	switch s.trace.Step(line.Text, err == nil); {
	case err != nil:
		note(&s.notJSON, "is not a JSON object")
	case s.done != nil:
		note(&s.afterDone, "comes after done")
	case step.Kind == contract.KindDone:
		_, message := step.Failure()
		empty := len(step.Error) == 0 || slices.Contains([]string{"null", `""`, "{}"}, excerpt(step.Error))
		s.done = &doneLine{reason: step.Reason, hasError: !empty, message: message}
	default:
		s.steps++
		note(&s.badEnvelope, envelopeFlaw(step))
		note(&s.badSeq, s.seqFlaw(step))
		if name := excerpt(cmp.Or(step.Type, "missing")); len(s.types) < kept && !slices.Contains(s.types, name) {
			s.types = append(s.types, name)
		}
		for _, text := range s.translator.Step(step) {
			if len(s.texts) < kept {
				s.texts = append(s.texts, excerpt(text.Start()))
			}
		}
		s.stepped.fire()
	}
}

func (s *stream) seqFlaw(step contract.Step) string {
	seq, err := strconv.ParseFloat(excerpt(step.Seq), 64)
	before := s.lastSeq
	s.lastSeq = &seq
	switch {
	case err != nil:
		return "has no number as its seq"
	case before != nil && seq <= *before:
		return fmt.Sprintf("has seq %v after seq %v", seq, *before)
	}
	return ""
}

func envelopeFlaw(step contract.Step) string {
	switch {
	case step.Kind == "":
		return "has no string as its kind"
	case !bytes.HasPrefix(step.Msg, []byte("{")):
		return "has no object as its msg"
	}
	return ""
}
