package main

import (
	"fmt"
	"math"
	"slices"

	"edgepilot/fingerprint"
)

const (
	folds      = 6
	shortlist  = 15  // candidates kept for each trial
	ridge      = 0.6 // pulls the weights toward zero, since the sample is small
	iterations = 600
	rate       = 1.0
)

// trial is one target's candidates, as rows of signal values.
type trial struct {
	site         int
	right, wrong [][]float64
}

// printFit fits a multinomial logit in which "none of these" has odds 0. It prints the figures that
// each threshold gives on sites that the fit did not see, and then the weights fitted on all sites.
func printFit(sites []site) {
	trials, shipped := collect(sites)
	odds := make([][2]float64, len(trials)) // the best right and the best wrong candidate
	for fold := range folds {
		weights := fit(slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.site%folds == fold }), shipped)
		for i, t := range trials {
			if t.site%folds == fold {
				odds[i] = [2]float64{best(t.right, weights), best(t.wrong, weights)}
			}
		}
	}
	for threshold := 0.0; threshold <= 3; threshold += 0.5 {
		t := tally{targets: len(trials)}
		for _, o := range odds {
			right, wrong := o[0], o[1]
			if right > wrong {
				t.top1++
			}
			if right > wrong && right >= threshold {
				t.right++
			} else if wrong >= threshold {
				t.wrong++
			}
			if wrong >= threshold {
				t.wrong++
			}
		}
		fmt.Printf("held out, threshold %4.1f: %s\n", threshold, t)
	}
	for i, weight := range fit(trials, shipped) {
		if weight != 0 {
			fmt.Printf("%6.2f  %s\n", weight, shipped[i].Name)
		}
	}
}

func collect(sites []site) (trials []trial, shipped []fingerprint.Signal) {
	for number, s := range sites {
		page := survey(s.Candidates)
		for i, print := range s.recorded() {
			t, target := trial{site: number}, s.Targets[i]
			for _, c := range print.Match(page, fingerprint.Provable).Candidates {
				accepted := target.accepts(c.Index)
				if !accepted && (len(t.wrong) >= shortlist || c.Veto != "") {
					continue
				}
				var row []float64
				shipped = c.Signals()
				for _, signal := range shipped {
					row = append(row, signal.Value)
				}
				if accepted {
					t.right = append(t.right, row)
				} else {
					t.wrong = append(t.wrong, row)
				}
			}
			trials = append(trials, t)
		}
	}
	return trials, shipped
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func best(rows [][]float64, weights []float64) float64 {
	top := math.Inf(-1)
	for _, row := range rows {
		top = max(top, dot(row, weights))
	}
	return top
}

// fit keeps each weight on the side of zero where the shipped one is: likeness never counts against.
func fit(trials []trial, shipped []fingerprint.Signal) []float64 {
	size := len(shipped)
	weights := make([]float64, size)
	for range iterations {
		gradient := make([]float64, size)
		for _, t := range trials {
			addGradient(gradient, weights, nil, t.wrong) // the control removed: the answer is none
			if len(t.right) > 0 {
				// The nodes of one control do not compete: its best one stands for it.
				node := slices.MaxFunc(t.right, func(a, b []float64) int { return int(math.Copysign(1, dot(a, weights)-dot(b, weights))) })
				addGradient(gradient, weights, node, t.wrong)
			}
		}
		for i := range weights {
			if i > 0 { // the prior is free
				gradient[i] -= ridge * weights[i]
			}
			weights[i] += rate * gradient[i] / float64(len(trials))
			if weights[i]*shipped[i].Weight < 0 {
				weights[i] = 0
			}
		}
	}
	return weights
}

func addGradient(gradient, weights, right []float64, wrong [][]float64) {
	rows := wrong
	if right != nil {
		rows = append(slices.Clip(wrong), right)
		for i, value := range right {
			gradient[i] += value
		}
	}
	total := 1.0
	shares := make([]float64, len(rows))
	for r, row := range rows {
		shares[r] = math.Exp(dot(row, weights))
		total += shares[r]
	}
	for r, row := range rows {
		for i, value := range row {
			gradient[i] -= value * shares[r] / total
		}
	}
}
