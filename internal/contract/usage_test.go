package contract

import (
	"encoding/json"
	"testing"
)

func TestTotalUsage(t *testing.T) {
	priced, unpriced := Usage{Reported: true, Input: 1, CacheRead: 2, CostUSD: new(0.5)}, Usage{Reported: true, Output: 4}
	for want, turns := range map[string][]Usage{
		`{"reported":false,"complete":false}`: {{}},
		`{"reported":true,"input_tokens":2,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":4,"total_cost_usd":1,"tokens":6,"complete":true}`: {priced, priced},
		`{"reported":true,"input_tokens":1,"output_tokens":4,"cache_creation_input_tokens":0,"cache_read_input_tokens":2,"tokens":7,"complete":false}`:                   {priced, {}, unpriced},
	} {
		var total TotalUsage
		for _, turn := range turns {
			total.Add(turn, false)
		}
		if got, err := json.Marshal(total); string(got) != want {
			t.Errorf("got  %s (%v)\nwant %s", got, err, want)
		}
	}
}
