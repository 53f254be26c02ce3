package report

import (
	"encoding/xml"
	"fmt"
	"strings"
	"time"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes results for CI. A healed run passes, with its heals as its output.
func JUnit(results []*Result, started time.Time) ([]byte, error) {
	suite := junitSuite{
		Name:      "edgepilot",
		Tests:     len(results),
		Time:      fmt.Sprintf("%.3f", time.Since(started).Seconds()),
		Timestamp: started.UTC().Format("2006-01-02T15:04:05"),
	}
	for _, r := range results {
		c := junitCase{Name: r.Title(), Class: "edgepilot", Time: fmt.Sprintf("%.3f", float64(r.DurationMS)/1000)}
		switch text := r.Text(); {
		case r.Verdict == Fail:
			c.Failure = &junitProblem{r.Failure.Cause, string(Fail), text}
			suite.Failures++
		case r.Verdict == Error:
			c.Error = &junitProblem{r.Failure.Cause, string(Error), text}
			suite.Errors++
		case strings.Contains(text, "\n"):
			c.Output = text
		}
		suite.Cases = append(suite.Cases, c)
	}
	data, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}
