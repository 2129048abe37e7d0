package validate

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string     `xml:"name,attr"`
	ClassName string     `xml:"classname,attr"`
	Time      string     `xml:"time,attr"`
	File      string     `xml:"file,attr,omitempty"`
	Line      int        `xml:"line,attr,omitempty"`
	Failure   *junitNote `xml:"failure"`
	Skipped   *junitNote `xml:"skipped"`
	Output    string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as JUnit XML, in which just the checks that block are failures.
func (r *Report) JUnit() []byte {
	seconds := func(ms float64) string { return fmt.Sprintf("%.3f", ms/1000) }
	suite := junitSuite{Name: r.Name, Tests: len(r.Checks), Time: seconds(r.DurationMS)}
	for _, result := range r.Checks {
		c := junitCase{Name: result.ID, ClassName: Group(result.ID), Time: seconds(result.DurationMS), File: result.File, Line: result.Line}
		switch {
		case r.Blocks(result):
			c.Failure = &junitNote{Message: result.Message, Text: result.details()}
			suite.Failures++
		case result.Status == Skip:
			c.Skipped = &junitNote{Message: result.Message}
			suite.Skipped++
		case result.Breached():
			c.Output = result.details()
		}
		suite.Cases = append(suite.Cases, c)
	}
	document, _ := xml.MarshalIndent(struct { // strings and numbers always encode: what XML cannot hold becomes U+FFFD
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), document, []byte("\n"))
}

// details is a result's fields as plain text.
func (r Result) details() string {
	if r.Status == Skip {
		return "skipped: " + r.Message
	}
	var lines []string
	for _, field := range r.Fields() {
		lines = append(lines, field.Label+": "+field.Text)
	}
	return strings.Join(lines, "\n")
}
