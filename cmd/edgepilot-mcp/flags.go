package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgepilot/scenarios"
	"edgepilot/scenarios/format"
)

type options struct {
	command string
	version bool
	config  scenarios.Config
	baseURL string
	tags    []string
	vars    map[string]string
	heal    bool
	learn   bool
	uses    string
	failed  bool
	repeat  int
	// start and reset are shell commands.
	start, reset string
	badHeader    error
	databases    []string
}

// The flags in the order of --help.
var (
	commonFlags = strings.Fields(`dir headless executable-path cdp-endpoint timeout viewport-size storage-state secrets
		allowed-origins test-id-attribute ignore-https-errors proxy-server no-sandbox header start reset database pictures
		no-read-back version`)
	replayFlags = strings.Fields("base-url tag uses last-failed repeat var heal learn workers shard junit")
)

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
}

func (o *options) flagSet() *flag.FlagSet {
	c, set := &o.config, flag.NewFlagSet("edgepilot-mcp", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVar(&c.Dir, "dir", ".edgepilot", "the `DIR` of scenarios, secrets and runs (default .edgepilot)")
	headlessUsage := "show no window. Without it the agent's browser has one where there is\n" +
		"a display; replays have one only with --headless=false"
	set.BoolFunc("headless", headlessUsage, func(text string) error {
		headless, err := strconv.ParseBool(text)
		c.Headless = &headless
		return err
	})
	set.StringVar(&c.Browser.ExecutablePath, "executable-path", "", "the `FILE` of Chrome, Chromium or Edge, if it is not found by itself")
	set.StringVar(&c.Browser.Endpoint, "cdp-endpoint", "",
		"use the running browser at this http or ws `URL`; its own tabs stay as they are")
	set.DurationVar(&c.Timeout, "timeout", 5*time.Second, "a step's wait, as a `DURATION` (default 5s); a page load gets at least 30s")
	viewportUsage := "the `WxH` of new recordings (default 1280x720); a replay uses its scenario's"
	set.Func("viewport-size", viewportUsage, func(text string) (err error) {
		c.Width, c.Height, err = scenarios.ParseViewport(text)
		return err
	})
	set.StringVar(&c.StorageState, "storage-state", "", "start each context with the cookies and storage in Playwright's `FILE`")
	set.StringVar(&c.SecretsFile, "secrets", "", "the dotenv `FILE` of secrets (default DIR/secrets.env)")
	set.Func("allowed-origins", "pages reach only this `LIST`, such as https://app.example,*.cdn.example", func(text string) error {
		c.Browser.AllowedOrigins = append(c.Browser.AllowedOrigins, splitList(text)...)
		return nil
	})
	set.StringVar(&c.Browser.TestIDAttribute, "test-id-attribute", "", "the attribute `NAME` of test ids (default data-testid)")
	set.BoolVar(&c.Browser.IgnoreHTTPSErrors, "ignore-https-errors", false, "accept any certificate")
	set.StringVar(&c.Browser.Proxy, "proxy-server", "", "send pages' requests through this `URL`, such as http://proxy:3128")
	set.BoolVar(&c.Browser.NoSandbox, "no-sandbox", false, "start Chrome without its sandbox, in a container that gives it none")
	set.Func("header", "send the header `'K: V'` to the app's own origin; may be repeated", o.addHeaders)
	set.StringVar(&o.start, "start", "", "run this shell `COMMAND` unless the app answers, and end it at exit")
	set.StringVar(&o.reset, "reset", "", "run this shell `COMMAND` at new_scenario, and before each replayed\nscenario; one runs at a time")
	databaseUsage := "check the rows that a flow stores in the app's database at this `URL`:\n" +
		"sqlite:PATH, postgres:// or mysql://; may be repeated"
	set.Func("database", databaseUsage, func(text string) error {
		o.databases = append(o.databases, strings.Split(strings.TrimSpace(text), "\n")...)
		return nil // what is wrong waits, as the flag package would quote it
	})
	set.BoolVar(&c.Suite.Pictures, "pictures", false, "photograph every step of a replay, not only those from its first doubt on")
	set.BoolVar(&c.NoReadBack, "no-read-back", false, "do not ask the app's reads again to see that a write was stored")
	set.BoolVar(&o.version, "version", false, "print the version")

	set.StringVar(&o.baseURL, "base-url", "", "run against this `URL` in place of the scenario's first origin")
	set.Func("tag", "run only scenarios with this `TAG`; may be repeated", func(text string) error {
		o.tags = append(o.tags, strings.Split(text, ",")...)
		return nil
	})
	set.StringVar(&o.uses, "uses", "", "run only scenarios that visit or call this `PATH` or operation")
	set.BoolVar(&o.failed, "last-failed", false, "run only scenarios whose last verdict here was FAIL or ERROR")
	set.IntVar(&o.repeat, "repeat", 1, "run each scenario `N` times; one that both passes and fails is flaky, and fails")
	set.Func("var", "set a variable, as `K=V`; origin.NAME=URL moves an origin; may be repeated", func(text string) error {
		for line := range strings.Lines(text) { // one variable of the environment can so hold several
			name, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
			if !ok || name == "" {
				return errors.New("write NAME=VALUE")
			}
			o.vars[name] = value
		}
		return nil
	})
	set.BoolVar(&o.heal, "heal", true, "--heal=false makes any heal a failure")
	set.BoolVar(&o.learn, "learn", false, "rewrite the checks by what holds still in this run")
	set.IntVar(&c.Suite.Workers, "workers", 1, "run `N` scenarios at once (default 1: they share a backend)")
	set.Func("shard", "run the share `I/N` of the scenarios, from 1", func(text string) error {
		shard, shards, _ := strings.Cut(text, "/")
		c.Suite.Shard, _ = strconv.Atoi(shard) // what is no number is 0, and refused below
		c.Suite.Shards, _ = strconv.Atoi(shards)
		if c.Suite.Shard < 1 || c.Suite.Shard > c.Suite.Shards {
			return errors.New("write I/N with I from 1 to N, such as 2/4")
		}
		return nil
	})
	set.StringVar(&c.Suite.JUnit, "junit", "", "write a JUnit report to this `FILE`")
	return set
}

// addHeaders takes one header a line. What is wrong waits for check, as the flag package would quote the value.
func (o *options) addHeaders(text string) error {
	for line := range strings.Lines(text) {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok {
			o.badHeader = errors.New("--header: write 'Name: value'")
		} else if err := format.CheckHeader(name, value); err != nil {
			o.badHeader = err
		}
		o.config.Headers[name] = value
	}
	return nil
}

func variableOf(flagName string) string {
	return "EDGEPILOT_" + strings.ToUpper(strings.ReplaceAll(flagName, "-", "_"))
}

// parseFlags takes flags before, between and after the command and its names. A flag wins over its variable.
func parseFlags(args []string) (*options, error) {
	o := &options{vars: map[string]string{}, config: scenarios.Config{Headers: map[string]string{}}}
	set := o.flagSet()
	var words []string
	for {
		if err := set.Parse(args); err != nil {
			return nil, err
		}
		if set.NArg() == 0 {
			break
		}
		words, args = append(words, set.Arg(0)), set.Args()[1:]
	}
	if len(words) > 0 {
		o.command, o.config.Suite.Names = words[0], words[1:]
	}
	given := map[string]bool{}
	set.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for _, name := range slices.Concat(commonFlags, replayFlags) {
		applies := o.command == "replay" || !slices.Contains(replayFlags, name)
		if given[name] && !applies {
			return nil, fmt.Errorf("--%s belongs to the replay command", name)
		}
		// EDGEPILOT_VERSION is more likely a pipeline's pin, which must not make a replay exit 0 unrun.
		value := os.Getenv(variableOf(name))
		if value != "" && applies && !given[name] && (name != "version" || (value == "true" && o.command == "")) {
			if err := set.Set(name, value); err != nil {
				return nil, fmt.Errorf("%s=%q: %w", variableOf(name), value, err)
			}
		}
	}
	var err error
	o.config.Databases, err = scenarios.ParseDatabases(o.databases)
	if err != nil {
		return nil, fmt.Errorf("--database: %w", err)
	}
	return o, o.check()
}

func (o *options) check() error {
	const mostWorkers = 64
	switch c := o.config; {
	case o.command == "help":
		return flag.ErrHelp
	case !slices.Contains([]string{"", "replay", "call", "demo", "shop"}, o.command):
		return fmt.Errorf("there is no command %q: use replay, call, demo, shop, or none to serve MCP", o.command)
	case (o.command == "demo" || o.command == "call") && len(c.Suite.Names) > 0:
		return fmt.Errorf("%s takes no names", o.command)
	case o.badHeader != nil:
		return o.badHeader
	case c.Timeout <= 0:
		return errors.New("--timeout must be above zero")
	case o.repeat < 1:
		return errors.New("--repeat must be at least 1")
	case c.Suite.Workers < 1 || c.Suite.Workers > mostWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	}
	return nil
}

func usage() string {
	set := (&options{}).flagSet()
	describe := func(names []string) (text string) {
		for _, name := range names {
			argument, help := flag.UnquoteUsage(set.Lookup(name))
			text += fmt.Sprintf("  %-26s %s\n", "--"+name+" "+argument, strings.ReplaceAll(help, "\n", "\n"+strings.Repeat(" ", 29)))
		}
		return text
	}
	return `edge-pilot records a browser flow as an agent drives it, and replays it with no model.

Usage:
  edgepilot-mcp [flags]                    serve MCP on stdio
  edgepilot-mcp replay [flags] [NAME...]   replay scenarios, or all; exit 0 PASS or HEALED, 1 FAIL, 2 ERROR
  edgepilot-mcp call [flags]               make the tool calls on stdin, one a line: click {"target": "text=Pay"}
  edgepilot-mcp demo [flags]               record, replay, heal and fail a checkout of the built-in shop
  edgepilot-mcp shop PORT [RELEASE]        serve that shop: as it is, or broken, forgetful or redesigned

Flags:
` + describe(commonFlags) + `
Flags of replay:
` + describe(replayFlags) + `
Each flag is also a variable: --base-url is EDGEPILOT_BASE_URL. The secret NAME is EDGEPILOT_SECRET_NAME.
`
}
