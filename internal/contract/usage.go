package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Usage is a count of tokens in four disjoint kinds. The zero value is "not
// reported", which is different from a reported zero.
type Usage struct {
	Reported      bool  `json:"reported"`
	Input         int64 `json:"input_tokens"`
	Output        int64 `json:"output_tokens"`
	CacheCreation int64 `json:"cache_creation_input_tokens"`
	CacheRead     int64 `json:"cache_read_input_tokens"`
	// CostUSD is nil when the cost is unknown.
	CostUSD *float64 `json:"total_cost_usd,omitempty"`
}

// Tokens is the sum of the four counts.
func (u Usage) Tokens() int64 { return u.Input + u.Output + u.CacheCreation + u.CacheRead }

// Plus adds two observations. One that is not reported adds nothing, and the
// cost is known only if both know it.
func (u Usage) Plus(other Usage) Usage {
	if !other.Reported {
		return u
	}
	if !u.Reported {
		return other
	}
	sum := Usage{
		Reported:      true,
		Input:         u.Input + other.Input,
		Output:        u.Output + other.Output,
		CacheCreation: u.CacheCreation + other.CacheCreation,
		CacheRead:     u.CacheRead + other.CacheRead,
	}
	if u.CostUSD != nil && other.CostUSD != nil {
		sum.CostUSD = new(*u.CostUSD + *other.CostUSD)
	}
	return sum
}

// MarshalJSON adds the sum, and leaves out the counts that were not reported.
func (u Usage) MarshalJSON() ([]byte, error) {
	if !u.Reported {
		return []byte(`{"reported":false}`), nil
	}
	type counts Usage
	return json.Marshal(struct {
		counts
		Tokens int64 `json:"tokens"`
	}{counts(u), u.Tokens()})
}

// TotalUsage adds up a session's turns.
type TotalUsage struct {
	Sum Usage
	// HasGaps means that some turn reported nothing, so the sum is too low.
	HasGaps bool
	// Estimated means that some turn ran on the scripted model.
	Estimated bool
}

// Add counts one turn.
func (t *TotalUsage) Add(turn Usage, estimated bool) {
	t.Sum, t.HasGaps, t.Estimated = t.Sum.Plus(turn), t.HasGaps || !turn.Reported, t.Estimated || estimated
}

// MarshalJSON writes the sum as any usage, with one more field: complete.
func (t TotalUsage) MarshalJSON() ([]byte, error) {
	sum, err := t.Sum.MarshalJSON()
	return fmt.Appendf(bytes.TrimSuffix(sum, []byte("}")), `,"complete":%t}`, !t.HasGaps), err
}
