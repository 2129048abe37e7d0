package main

import (
	"fmt"
	"slices"
)

// figure reads one number from a round.
type figure func(round) float64

func seconds(push int) figure { return func(r round) float64 { return r.pushes[push].seconds } }
func cpu(push int) figure     { return func(r round) float64 { return r.pushes[push].cpu } }
func traffic(push int) figure { return func(r round) float64 { return r.pushes[push].traffic } }
func size(r round) float64    { return r.imageSize }

func peakMemory(r round) (peak float64) {
	for _, push := range r.pushes {
		peak = max(peak, push.peakMemory)
	}
	return peak
}

func sorted(rounds []round, read figure) []float64 {
	var values []float64
	for _, r := range rounds {
		values = append(values, read(r))
	}
	slices.Sort(values)
	return values
}

func median(rounds []round, read figure) float64 {
	values := sorted(rounds, read)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// report prints Markdown tables of medians. Memory is the highest of any push.
func report(tools []string, results map[string][]round) {
	fmt.Println("| Tool | Cold s (range) | Cold CPU s | Unchanged s | Edit s | Edit KB | Bump s | Bump MB | Peak RSS MB | Image MB |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|---|")
	for _, tool := range tools {
		r := results[tool]
		colds := sorted(r, seconds(cold))
		fmt.Printf("| %s | %.2f (%.2f-%.2f) | %.2f | %.2f | %.2f | %.0f | %.2f | %.1f | %.0f | %.1f |\n", tool,
			median(r, seconds(cold)), colds[0], slices.Max(colds), median(r, cpu(cold)), median(r, seconds(unchanged)),
			median(r, seconds(edit)), median(r, traffic(edit))/1e3, median(r, seconds(bump)), median(r, traffic(bump))/1e6,
			slices.Max(sorted(r, peakMemory))/1e6, median(r, size)/1e6)
	}

	fmt.Println("\n| Ratio | Measured | Target |\n|---|---|---|")
	for _, ratio := range []struct {
		name, tool   string
		ours, theirs figure
		target       float64
	}{
		{"cold, to crane's", "crane", seconds(cold), seconds(cold), 0.6},
		{"cold, to buildah's", "buildah", seconds(cold), seconds(cold), 0.25},
		{"image size, to crane's", "crane", size, size, 1},
		{"edit, to crane's cold time", "crane", seconds(edit), seconds(cold), 0.03},
		{"traffic after a bump, to the image size", "oc", traffic(bump), size, 0.1},
	} {
		if results["oc"] != nil && results[ratio.tool] != nil {
			fmt.Printf("| %s | %.3f | %g |\n", ratio.name, median(results["oc"], ratio.ours)/median(results[ratio.tool], ratio.theirs), ratio.target)
		}
	}
}

// reportRelease prints medians. It has no CPU time, which would lack that of the brains in their sandboxes.
func reportRelease(results map[string][]round) {
	fmt.Println("| Push | This checkout s (range) | The release s (range) | Ratio | Target |\n|---|---|---|---|---|")
	for push, row := range [bump]struct {
		name   string
		target float64
	}{cold: {"Cold", 0.6}, unchanged: {"Unchanged", 0.2}, edit: {"After an edit", 1}} {
		fmt.Printf("| %s |", row.name)
		for _, r := range [][]round{results[ours], results[released]} {
			times := sorted(r, seconds(push))
			fmt.Printf(" %.1f (%.1f-%.1f) |", median(r, seconds(push)), times[0], slices.Max(times))
		}
		fmt.Printf(" %.2f | %g |\n", median(results[ours], seconds(push))/median(results[released], seconds(push)), row.target)
	}
}
