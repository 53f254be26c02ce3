package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"edgepilot/scenarios"
	"edgepilot/tools/shop"
)

// runDemo records the shop's checkout through the real tools, and replays it as the shop changes.
func runDemo(ctx context.Context, o *options, out io.Writer) int {
	if err := demo(ctx, o, out); err != nil {
		fmt.Fprintln(out, "\nThe demo did not come out as it should:", err)
		return exitFail
	}
	fmt.Fprintln(out, "\nAll six came out as they should. To record your own app, add edgepilot-mcp to your agent: see the README.")
	return exitGreen
}

func demo(ctx context.Context, o *options, out io.Writer) error {
	dir, err := os.MkdirTemp("", "edgepilot-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spa, err := shop.Open("0")
	if err != nil {
		return err
	}
	defer spa.Close()
	spa.CountOrders()
	config := o.config
	config.Dir, config.SecretsFile = dir, ""
	ledger := filepath.Join(dir, "spa.db")
	config.Databases, err = scenarios.ParseDatabases([]string{"sqlite:" + ledger})
	if err == nil {
		err = spa.KeepLedger(ledger, 20)
	}
	if err != nil {
		return err
	}
	call, disconnect, err := connect(ctx, config, nil)
	if err != nil {
		return err
	}
	defer disconnect()
	show := func(text string) {
		for line := range strings.Lines(strings.ReplaceAll(text, dir+string(os.PathSeparator), "")) {
			if !strings.HasPrefix(line, "Evidence:") { // it goes with the demo's folder
				fmt.Fprintln(out, "   "+strings.TrimSuffix(line, "\n"))
			}
		}
	}

	fmt.Fprintln(out, "An agent books a treatment, once:")
	for _, step := range shop.Checkout(spa.URL) {
		text, failed := call(step.Tool, step.Arguments)
		if failed {
			return fmt.Errorf("%s: %s", step.Tool, text)
		}
		show(strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !isStepLine(line) }), "\n"))
	}
	text, failed := call("save_scenario", map[string]any{"name": "checkout"})
	show(text)
	if failed {
		return fmt.Errorf("saving: %s", text)
	}

	for i, act := range []struct {
		title, verdict, says string
		mode                 shop.Mode
	}{
		{"It replays, with no model, and learns what holds still:", "PASS", "cents", shop.Original},
		{"The shop is redesigned, with new markup, another order and other words:", "HEALED", "healed", shop.Redesigned},
		{"An announcement covers the checkout:", "HEALED", "took a detour", shop.Announcing},
		{"The backend breaks, behind a page that still says thank you:", "FAIL", "orderId", shop.Broken},
		{"The backend answers as ever, and stores nothing:", "FAIL", "read back", shop.Forgetful},
		{"Pages and answers are as ever, and its SQLite database has ten times the price:", "FAIL", "cents", shop.Overcharging},
	} {
		fmt.Fprintf(out, "\n%d. %s\n", i+1, act.title)
		spa.Set(act.mode)
		text, _ := call("replay", map[string]any{"name": "checkout", "timeout_ms": 2500, "learn": i == 0})
		show(text)
		if !strings.HasPrefix(text, act.verdict) || !strings.Contains(text, act.says) {
			return fmt.Errorf("expected %s", act.verdict)
		}
	}
	if orders := spa.Orders(); len(orders) != 5 || len(slices.Compact(orders)) != 1 {
		return fmt.Errorf("the shop should have five equal orders, and has %v", spa.Orders())
	}
	return nil
}

func isStepLine(line string) bool {
	return len(line) > 1 && line[0] == 's' && line[1] >= '0' && line[1] <= '9'
}
