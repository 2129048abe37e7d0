package registry

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// reportsFrom reads words such as "strict a=pass b=warn" as reports, a minute apart.
func reportsFrom(texts ...string) (all reports) {
	for i, text := range texts {
		c := &Conformance{OK: true, Subject: "image", OC: "1", CheckedAt: time.Unix(int64(60*i), 0)}
		for word := range strings.FieldsSeq(text) {
			switch id, status, _ := strings.Cut(word, "="); id {
			case "strict":
				c.Strict = true
			case "source":
				c.Subject = id
			case "oc":
				c.OC = status
			default:
				check := CheckResult{ID: id, Status: strings.TrimSuffix(status, "!"), Accepted: strings.HasSuffix(status, "!")}
				c.Checks, c.OK = append(c.Checks, check), c.OK && (check.Accepted || status != "fail" && (status != "warn" || !c.Strict))
			}
		}
		c.raw = must(json.Marshal(c))
		all = append(all, c)
	}
	return all
}

func TestWhichReportsOpenAGate(t *testing.T) {
	plain, strict, deep := Gate{}, Gate{Strict: true}, Gate{Deep: true}
	for name, c := range map[string]struct {
		reports []string
		gate    Gate
		open    bool
		counted int
	}{
		"an accepted failure":                     {[]string{"strict a=fail!"}, strict, true, 0},
		"a later failure":                         {[]string{"a=pass", "a=fail"}, plain, false, 1},
		"a failure that then passes":              {[]string{"a=fail", "a=pass"}, plain, true, 1},
		"a failure that is not checked again":     {[]string{"a=pass deep.crash=fail", "a=pass"}, plain, false, 0},
		"a failure that is then skipped":          {[]string{"a=fail", "a=skip"}, plain, false, 0},
		"an image's failure, and a source's pass": {[]string{"a=fail", "source a=pass"}, plain, false, 0},
		"a deep pass, and then a plain one":       {[]string{"deep.crash=pass", "a=pass"}, deep, true, 0},
		"no deep pass":                            {[]string{"strict a=pass"}, deep, false, 0},
		"strict and deep, but not at once":        {[]string{"strict a=pass", "deep.crash=pass"}, Gate{Strict: true, Deep: true}, false, 1},
		"a strict run's warning":                  {[]string{"a=pass", "strict a=warn"}, plain, true, 0},
		"the same, with no pass":                  {[]string{"strict a=warn"}, plain, false, 0},
		"a later warning, at a strict gate":       {[]string{"strict a=pass", "a=warn"}, strict, false, 1},
	} {
		all := reportsFrom(c.reports...)
		if open := all.failure(c.gate.Strict) == nil && all.passed(c.gate); open != c.open || all.counted() != all[c.counted] {
			t.Errorf("%s: open is %v, and %s counts", name, open, all.counted().raw)
		}
	}
}

func TestAReportIsAddedOnlyIfItTellsSomethingNew(t *testing.T) {
	for texts, added := range map[string]bool{
		"a=pass, a=pass":                        false,
		"strict a=pass deep.crash=pass, a=pass": false,
		"a=pass, source a=pass":                 false,
		"source a=pass, a=pass":                 true,
		"a=pass, strict a=pass":                 true,
		"a=pass, a=pass b=pass":                 true,
		"a=pass, oc=2 a=pass":                   true,
		"a=pass, a=fail":                        true,
		"a=pass, a=fail, a=pass":                true,
		"strict a=pass, a=warn":                 true,
		"a=warn, a=warn":                        false,
	} {
		all := reportsFrom(strings.Split(texts, ",")...)
		if last := len(all) - 1; all[:last].cover(all[last]) == added {
			t.Errorf("%s: added is %v", texts, !added)
		}
	}
}
