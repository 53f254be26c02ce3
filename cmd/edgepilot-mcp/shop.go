package main

import (
	"context"
	"fmt"
	"io"

	"edgepilot/tools/shop"
)

// releases are the states in which the guide meets the shop.
var releases = map[string]shop.Mode{
	"original": shop.Original, "broken": shop.Broken, "forgetful": shop.Forgetful, "redesigned": shop.Redesigned,
}

// runShop serves the demo's shop until a signal. words are a port, and perhaps a release.
func runShop(ctx context.Context, words []string, out io.Writer) int {
	words = append(words, "original", "")
	mode, known := releases[words[1]]
	if !known {
		fmt.Fprintln(out, "ERROR: write shop PORT, and perhaps one of broken, forgetful and redesigned")
		return exitError
	}
	spa, err := shop.Open(words[0])
	if err != nil {
		fmt.Fprintln(out, "ERROR:", err)
		return exitError
	}
	defer spa.Close()
	spa.Set(mode)
	spa.CountOrders()
	fmt.Fprintln(out, "The shop is at", spa.URL)
	<-ctx.Done()
	return exitGreen
}
