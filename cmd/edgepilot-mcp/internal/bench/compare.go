package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"edgepilot/cmd/edgepilot-mcp/internal/shop"
)

// The same flow as shop.Checkout, as a tester would write it, with the order's answer checked.
const playwrightSpec = `const { test, expect } = require('@playwright/test');
for (let i = 0; i < Number(process.env.COUNT); i++) test('checkout ' + i, async ({ page }) => {
  await page.goto(%q);
  await page.getByRole('listitem').filter({ hasText: 'Hot stone massage' }).getByRole('button').click();
  await page.getByLabel('Guest name').fill('Ada Lovelace');
  await page.getByLabel('Therapist').selectOption('Mina');
  await page.getByLabel('Date').fill('2031-06-10');
  await page.getByRole('button', { name: '10:30' }).click();
  await page.getByLabel('Card number').fill('4242 4242 4242 4242');
  const answer = page.waitForResponse('**/order');
  await page.getByRole('button', { name: 'Place order' }).click();
  expect((await (await answer).json()).orderId).toBeTruthy();
  await expect(page.getByText('Thank you')).toBeVisible();
});
`

const playwrightConfig = `module.exports = { testMatch: 'checkout.spec.js', workers: 1, reporter: 'dot', use: { launchOptions: { executablePath: %q } } };
`

func playwrightCalls(address string) []shop.Call {
	type args = map[string]any
	on := func(tool, target string, more args) shop.Call {
		more["target"], more["element"] = target, target
		return shop.Call{Tool: "browser_" + tool, Arguments: more}
	}
	return []shop.Call{
		{Tool: "browser_navigate", Arguments: args{"url": address}},
		on("click", "li:nth-child(2) button", args{}),
		on("type", "#guest", args{"text": "Ada Lovelace"}),
		on("select_option", "#therapist", args{"values": []string{"Mina"}}),
		on("type", "#date", args{"text": "2031-06-10"}),
		on("click", "[role=group] button:nth-child(2)", args{}),
		on("type", "#card", args{"text": "4242 4242 4242 4242"}),
		on("click", "[type=submit]", args{}),
		{Tool: "browser_wait_for", Arguments: args{"text": "Thank you"}},
	}
}

// compare takes each measurement in turns with the rival's, so that the machine's load weighs on both.
func (r *rig) compare() {
	check(os.WriteFile(filepath.Join(*rivals, "checkout.spec.js"), fmt.Appendf(nil, playwrightSpec, r.spa.URL), 0o644))
	check(os.WriteFile(filepath.Join(*rivals, "playwright.config.js"), fmt.Appendf(nil, playwrightConfig, *browser), 0o644))
	node := func(script string, args ...string) *exec.Cmd {
		cmd := exec.Command("node", append([]string{filepath.Join("node_modules", "@playwright", script, "cli.js")}, args...)...)
		cmd.Dir = *rivals
		return cmd
	}
	replay := func(names []string) (ours, theirs func() time.Duration) {
		return func() time.Duration { return r.timed(r.command(append([]string{"replay"}, names...)...), len(names)) },
			func() time.Duration {
				cmd := node("test", "test")
				cmd.Env = append(os.Environ(), fmt.Sprint("COUNT=", len(names)))
				return r.timed(cmd, len(names))
			}
	}
	peak := 0
	agent := func() (ours, theirs func() time.Duration) {
		return func() time.Duration {
				c := r.connect()
				defer c.close()
				took := c.drive(shop.Checkout(r.spa.URL))
				peak = max(peak, c.megabytes("VmHWM"))
				return took
			}, func() time.Duration {
				c := connect(node("mcp", "--headless", "--isolated", "--no-sandbox", "--executable-path", *browser))
				defer c.close()
				return c.drive(playwrightCalls(r.spa.URL))
			}
	}
	inTurns := func(title string) func(ours, theirs func() time.Duration) {
		return func(ours, theirs func() time.Duration) {
			var our, their []time.Duration
			for range *rounds {
				our, their = append(our, ours()), append(their, theirs())
			}
			fmt.Printf("%s: %.2f (%s against %s)\n", title, median(our).Seconds()/median(their).Seconds(), median(our), median(their))
		}
	}
	inTurns("One replay from a cold command, to Playwright Test")(replay([]string{"checkout"}))
	inTurns("Ten scenarios, one worker, to Playwright Test")(replay(r.copies(10)))
	inTurns("An agent's calls after the first page, to Playwright MCP")(agent())
	fmt.Printf("Peak memory while an agent drives: %d MB\n", peak)
}
