// Command yardstick judges the oracle on captured flows, in seconds and with no Chrome. See docs/measurements.md.
//
// Each folder under those that it is given holds one scenario's captures. The assertions of a recording are held against the
// runs that follow it: a run that is labelled FAIL should have a finding, and no other should.
package main

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

type capture struct {
	Flow  *model.Flow
	Asked []*model.Exchange
}

func main() {
	verbose := flag.Bool("v", false, "print each recording's assertions")
	flag.Parse()
	counts := map[string]int{}
	for _, root := range flag.Args() {
		files, _ := filepath.Glob(filepath.Join(root, "*", "*.json.gz")) // the pattern is valid
		var expected model.Expectations
		recorded := ""
		for _, file := range files {
			c, err := read(file)
			if err != nil {
				log.Fatal(file, ": ", err)
			}
			switch name := filepath.Base(filepath.Dir(file)); {
			case strings.Contains(file, ".recording."):
				expected, recorded = c.infer(), name
				for i := 0; *verbose && i < len(expected.Assertions); i++ {
					fmt.Println(name, expected.Assertions[i].ID, expected.Assertions[i].Description)
				}
			case name == recorded:
				outcome, detail := c.judge(expected, strings.Contains(file, ".FAIL."))
				counts[outcome]++
				if outcome != "right" || *verbose {
					fmt.Printf("%s %s: %s %.300s\n", name, filepath.Base(file), outcome, detail)
				}
			}
		}
	}
	fmt.Println(counts)
	if counts["false alarm"] > 0 {
		os.Exit(1)
	}
}

func read(path string) (c capture, err error) {
	file, err := os.Open(path)
	if err != nil {
		return c, err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(&c)
	}
	return c, err
}

func (c capture) infer() model.Expectations {
	var ledger oracle.Ledger
	var names oracle.Names
	expected, _ := ledger.Infer(c.Flow, &names)
	added, _, _ := ledger.Match(expected, c.Flow).InferReadBack(c.ask, &names)
	expected.Assertions = append(expected.Assertions, added...)
	return expected
}

// ask answers a read as it was last answered when the flow was captured.
func (c capture) ask(r oracle.Reread) *model.Exchange {
	asked := &model.Exchange{URL: r.Address}
	if at := slices.IndexFunc(c.Flow.Exchanges, func(e *model.Exchange) bool { return e.ID == r.Exchange }); at >= 0 {
		asked = c.Flow.Exchanges[at]
	}
	for _, e := range slices.Backward(c.Asked) {
		if e != nil && e.URL == asked.URL && (len(e.Request) == 0 || e.RequestText() == asked.RequestText()) {
			return e
		}
	}
	return nil
}

func (c capture) judge(expected model.Expectations, isBroken bool) (outcome, detail string) {
	match := new(oracle.Ledger).Match(expected, c.Flow)
	lost, proved := match.ReadBack(c.ask)
	wasNotAsked := func(f model.Finding) bool { return f.Seen == "no answer" }
	findings := append(match.Findings(oracle.Progress{}), slices.DeleteFunc(lost, wasNotAsked)...)
	switch unproved := match.Unproved(proved); {
	case (len(findings) > 0) == isBroken:
		return "right", fmt.Sprint(findings, len(unproved), " unproved")
	case !isBroken:
		return "false alarm", fmt.Sprint(findings)
	case len(unproved) > 0:
		return "admitted", ""
	}
	return "not seen in the traffic", ""
}
