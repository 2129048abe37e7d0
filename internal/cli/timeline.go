package cli

import (
	"cmp"
	"strings"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/phrase"
)

// timeline draws a turn as one lane for each thing that it waited on:
//
//	model ··██·······██···  120ms
//	tool  ·····█████······  310ms
//	brain ██··█·····█··███  280ms
func (t *transcript) timeline(spans []contract.Span) {
	var total float64
	for _, span := range spans {
		total += span.DurationMS
	}
	if total <= 0 {
		return
	}
	const labelsWidth = 18
	width := min(max(cmp.Or(t.ui.Width(), 80)-labelsWidth, 10), 60)
	for _, lane := range []struct {
		phase contract.Phase
		style ui.Style
	}{{contract.PhaseModel, t.style.Model}, {contract.PhaseTool, t.style.Accent}, {contract.PhaseBrain, t.style.Good}} {
		cells, spent := laneCells(spans, lane.phase, total/float64(width), width)
		var bar strings.Builder
		for _, share := range cells {
			switch {
			case share >= 0.5:
				bar.WriteString(lane.style("█"))
			case share > 0.001:
				bar.WriteString(lane.style("▏"))
			default:
				bar.WriteString(t.style.Faint("·"))
			}
		}
		t.ui.Println("  " + t.style.Faint(string(lane.phase + " ")[:5]) + " " + bar.String() + " " + t.style.Faint(phrase.Milliseconds(spent)))
	}
}

// laneCells returns the share of each cell that a phase took, and its time in all.
func laneCells(spans []contract.Span, phase contract.Phase, cellMS float64, width int) (cells []float64, spentMS float64) {
	cells = make([]float64, width)
	var start float64
	for _, span := range spans {
		end := start + span.DurationMS/cellMS
		if span.Phase == phase {
			spentMS += span.DurationMS
			for i := range cells {
				cells[i] += max(0, min(end, float64(i+1))-max(start, float64(i)))
			}
		}
		start = end
	}
	return cells, spentMS
}
