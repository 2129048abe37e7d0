package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// BenchmarkCheck reads and checks a legal request in which each KB is a call and its result.
func BenchmarkCheck(b *testing.B) {
	file := `"` + strings.Repeat(`A line of a \"file\".\n`, 36) + `"`
	for table, step := range map[string]func(id string) string{
		"messages":  func(id string) string { return assistant(words, use(id)) + ", " + user(result(id)) },
		"responses": func(id string) string { return call("fc_"+id, id) + ", " + output(id) },
		"chat":      func(id string) string { return calling(`"content":"Fine.",`, id) + ", " + answering(id) },
	} {
		for _, kilobytes := range []int{400, 1600} {
			history := []string{hello}
			for size := 0; size < kilobytes<<10; size += len(history[len(history)-1]) {
				history = append(history, strings.Replace(step(fmt.Sprint("id", size)), `"ok"`, file, 1))
			}
			field := "messages"
			if table == "responses" {
				field = "input"
			}
			sample := legal(field, array(history...)).request(b, table)
			b.Run(fmt.Sprintf("%s/%dKB", table, kilobytes), func(b *testing.B) {
				for b.Loop() {
					r, _ := wire.Parse(sample.API, sample.Body)
					r.Header = sample.Header
					if refusal := Check(r, Setting{Key: key}); refusal != nil {
						b.Fatal(refusal.Found())
					}
				}
			})
		}
	}
}
