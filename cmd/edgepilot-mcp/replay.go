package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/term"

	"edgepilot/scenarios"
	"edgepilot/tools/client"
)

// caller calls a tool of a server in this process: the commands use the tools as any agent does.
type caller func(tool string, arguments map[string]any) (text string, failed bool)

func connect(
	ctx context.Context, config scenarios.Config, progress func(*mcp.ProgressNotificationParams),
) (call caller, disconnect func(), err error) {
	workbench := scenarios.New(config)
	// The connection outlives a signal, so that a cancelled call still gives its report.
	lasting := context.WithoutCancel(ctx)
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	served, err := newServer(ctx, workbench).Connect(lasting, serverEnd, nil)
	if err != nil {
		return nil, nil, err
	}
	c, err := client.Connect(lasting, clientEnd, progress)
	call = func(tool string, arguments map[string]any) (string, bool) { return c.Call(lasting, tool, arguments) }
	return call, func() {
		_ = c.Close() // in memory, so nothing can be lost
		_ = served.Wait()
		workbench.Close()
	}, err
}

const clearLine = "\r\x1b[K"

// CI runners obey ##[error], ##vso[…] and the like anywhere in a line of output, and ::error:: at its start.
var (
	bracketCommand = regexp.MustCompile(`#(#\w*\[)`)
	colonCommand   = regexp.MustCompile(`((?:^|[\r\n])[\s\v\x{85}\pZ]*:):`)
)

// inert breaks up the commands in a text, which may quote a page, an answer or the app's output.
func inert(text string) string {
	return colonCommand.ReplaceAllString(bracketCommand.ReplaceAllString(text, "# $1"), "$1 :")
}

func runReplay(ctx context.Context, o *options, stdout, stderr io.Writer) int {
	var progress func(*mcp.ProgressNotificationParams)
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		progress = func(p *mcp.ProgressNotificationParams) {
			fmt.Fprintf(stderr, "%s[%.0f/%.0f] %.60s", clearLine, p.Progress, p.Total, strings.ReplaceAll(p.Message, "\x1b", ""))
		}
	}
	var annotations strings.Builder
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		o.config.Suite.Annotations = &annotations
	}
	call, disconnect, err := connect(ctx, o.config, progress)
	if err != nil {
		fmt.Fprintln(stderr, "ERROR:", err)
		return exitError
	}
	text, failed := call("replay", map[string]any{
		"tags": o.tags, "uses": o.uses, "base_url": o.baseURL, "vars": o.vars, "heal": o.heal, "learn": o.learn,
		"failed": o.failed, "repeat": o.repeat,
	})
	disconnect()
	if progress != nil {
		fmt.Fprint(stderr, clearLine)
	}
	fmt.Fprint(stdout, inert(text), "\n", bracketCommand.ReplaceAllString(annotations.String(), "# $1"))
	switch {
	case !failed:
		return exitGreen
	case strings.HasPrefix(text, "FAIL"):
		return exitFail
	}
	return exitError
}
