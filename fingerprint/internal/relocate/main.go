// Relocate measures the shipped matcher on pairs of elements from real redesigns.
//
//	go run ./fingerprint/internal/relocate [-fit] FILE
//
// Each target is tried twice: among all candidates, and with its own control removed, where any pick is wrong.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"

	"edgepilot/fingerprint"
)

func main() {
	refit := flag.Bool("fit", false, "also fit the weights, and print them with their figures on held-out sites")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: relocate [-fit] FILE")
		os.Exit(2)
	}
	sites, err := readSites(flag.Arg(0))
	if err != nil {
		fmt.Fprintln(os.Stderr, "relocate:", err)
		os.Exit(2)
	}
	if *refit {
		printFit(sites)
	}
	var total tally
	for _, s := range sites {
		total.measure(s)
	}
	fmt.Printf("%d sites, %d targets\n%s\n", len(sites), total.targets, total)
}

type tally struct{ targets, top1, right, wrong int }

func (t tally) String() string {
	n := float64(t.targets)
	return fmt.Sprintf("top1=%.3f recall=%.3f wrong=%.3f", float64(t.top1)/n, float64(t.right)/n, float64(t.wrong)/(2*n))
}

func (t *tally) measure(s site) {
	page := survey(s.Candidates)
	for i, print := range s.recorded() {
		target := s.Targets[i]
		t.targets++
		result := print.Match(page, fingerprint.Provable)
		if len(result.Candidates) > 0 && target.accepts(result.Candidates[0].Index) {
			t.top1++
		}
		if target.accepts(result.Index) {
			t.right++
		} else if result.Index >= 0 {
			t.wrong++
		}

		var without []fingerprint.Element
		for i, e := range page {
			if !target.accepts(i) {
				without = append(without, e)
			}
		}
		if print.Match(without, fingerprint.Provable).Index >= 0 {
			t.wrong++
		}
	}
}

func (t target) accepts(index int) bool { return index == t.Match || slices.Contains(t.Accept, index) }
