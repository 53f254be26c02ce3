package main

import (
	"fmt"
	"slices"
	"time"
)

// measure does the work once, and returns the time that counts.
type measure func() time.Duration

func timeOf(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond / 10)
}

func medianOf(m measure) time.Duration {
	var times []time.Duration
	for range *rounds {
		times = append(times, m())
	}
	return median(times)
}

// inTurns takes each measurement in turns with the rival's, so that the machine's load weighs on both.
func inTurns(title string, ours, theirs measure) {
	var our, their []time.Duration
	for range *rounds {
		our, their = append(our, ours()), append(their, theirs())
	}
	fmt.Printf("%s: %.2f (%s against %s)\n", title, median(our).Seconds()/median(their).Seconds(), median(our), median(their))
}
