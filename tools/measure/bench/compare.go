package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"edgepilot/tools/shop"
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

const playwrightConfig = `module.exports = { testMatch: 'checkout.spec.js', workers: 1, reporter: 'dot',
  use: { launchOptions: { executablePath: %q } } };
`

func playwrightCalls(address string) []shop.Call {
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

func agentBrowserCalls(address string) []shop.Call {
	call := func(tool string, arguments args) shop.Call {
		return shop.Call{Tool: "agent_browser_" + tool, Arguments: arguments}
	}
	return []shop.Call{
		call("open", args{"url": address}),
		call("click", args{"selector": "li:nth-child(2) button"}),
		call("wait_for_selector", args{"selector": "#guest"}), // its actions do not wait by themselves
		call("fill", args{"selector": "#guest", "text": "Ada Lovelace"}),
		call("select", args{"selector": "#therapist", "values": []string{"Mina"}}),
		call("eval", args{"script": "document.querySelector('#date').value = '2031-06-10'"}), // its fill leaves a date empty
		call("click", args{"selector": "[role=group] button:nth-child(2)"}),
		call("fill", args{"selector": "#card", "text": "4242 4242 4242 4242"}),
		call("click", args{"selector": "[type=submit]"}),
		call("wait_for_text", args{"text": "Thank you"}),
	}
}

func rival(script string, arguments ...string) *exec.Cmd {
	cmd := exec.Command("node", append([]string{filepath.Join("node_modules", script)}, arguments...)...)
	cmd.Dir = *rivals
	return cmd
}

func playwrightMCP() *process {
	return connect(rival("@playwright/mcp/cli.js", "--headless", "--isolated", "--no-sandbox", "--executable-path", *browser))
}

func (r *rig) playwrightTest(count int) measure {
	return func() time.Duration {
		cmd := rival("@playwright/test/cli.js", "test")
		cmd.Env = append(os.Environ(), fmt.Sprint("COUNT=", count))
		return r.placing(count, func() { run(cmd) })
	}
}

func (r *rig) playwrightAgent() time.Duration {
	c := playwrightMCP()
	defer c.close()
	return r.booking(c, playwrightCalls(r.spa.URL))
}

func (r *rig) agentBrowser() time.Duration {
	cmd := rival("agent-browser/bin/agent-browser.js", "mcp")
	cmd.Env = append(os.Environ(), "AGENT_BROWSER_EXECUTABLE_PATH="+*browser, fmt.Sprint("AGENT_BROWSER_SESSION=bench-", os.Getpid()),
		"AGENT_BROWSER_IDLE_TIMEOUT_MS=60000") // so that its daemon ends also if this program fails
	c := connect(cmd)
	defer c.close()
	defer c.call("agent_browser_close", args{})
	return r.booking(c, agentBrowserCalls(r.spa.URL))
}

func preparePlaywright(config, address string) {
	check(os.WriteFile(filepath.Join(*rivals, "checkout.spec.js"), fmt.Appendf(nil, playwrightSpec, address), 0o644))
	check(os.WriteFile(filepath.Join(*rivals, "playwright.config.js"), fmt.Appendf(nil, config, *browser), 0o644))
}

func (r *rig) compare() {
	preparePlaywright(playwrightConfig, r.spa.URL)
	inTurns("One replay from a cold command, to Playwright Test", r.replay("checkout"), r.playwrightTest(1))
	inTurns("Ten scenarios, one worker, to Playwright Test", r.replay(r.copies(10)...), r.playwrightTest(10))
	r.agents()
}

func (r *rig) agents() {
	inTurns("An agent's calls after the first page, to Playwright MCP", r.agent, r.playwrightAgent)
	inTurns("An agent's calls after the first page, to agent-browser mcp", r.agent, r.agentBrowser)
	fmt.Printf("Peak memory while an agent drives: %d MB\n", r.agentPeak)
}

// snapshot loads the page anew each time, so that neither side can answer from what it kept.
func (r *rig) snapshot() {
	ours, theirs := r.connect(), playwrightMCP()
	defer ours.close()
	defer theirs.close()
	take := func(c *process, prefix string) measure {
		return func() time.Duration {
			c.call(prefix+"navigate", args{"url": r.site.URL + "/rows"})
			return timeOf(func() {
				if reply := c.call(prefix+"snapshot", args{}); !strings.Contains(reply, "Part 1") {
					log.Fatalf("%ssnapshot shows no row: %.300s", prefix, reply)
				}
			})
		}
	}
	inTurns("A snapshot of 10,000 elements, to Playwright MCP", take(ours, ""), take(theirs, "browser_"))
}
