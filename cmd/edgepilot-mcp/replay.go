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
)

// client is an MCP client of a server in this process: the commands use the tools as any agent does.
type client struct {
	session *mcp.ClientSession
	close   func()
}

func connect(ctx context.Context, config scenarios.Config, progress func(*mcp.ProgressNotificationParams)) (*client, error) {
	workbench := scenarios.New(config)
	// The connection outlives a signal, so that a cancelled call still gives its report.
	lasting := context.WithoutCancel(ctx)
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	served, err := newServer(ctx, workbench).Connect(lasting, serverEnd, nil)
	if err != nil {
		return nil, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "edgepilot-mcp", Version: versionOf()}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			if progress != nil {
				progress(request.Params)
			}
		},
	}).Connect(lasting, clientEnd, nil)
	return &client{session, func() {
		_ = session.Close() // in memory, so nothing can be lost
		_ = served.Wait()
		workbench.Close()
	}}, err
}

func (c *client) call(ctx context.Context, tool string, arguments map[string]any) (text string, failed bool) {
	params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
	params.SetProgressToken(tool)
	result, err := c.session.CallTool(context.WithoutCancel(ctx), params)
	if err != nil {
		return "ERROR: " + err.Error(), true
	}
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	return text, result.IsError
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
	c, err := connect(ctx, o.config, progress)
	if err != nil {
		fmt.Fprintln(stderr, "ERROR:", err)
		return exitError
	}
	text, failed := c.call(ctx, "replay", map[string]any{
		"tags": o.tags, "uses": o.uses, "base_url": o.baseURL, "vars": o.vars, "heal": o.heal, "learn": o.learn,
		"failed": o.failed, "repeat": o.repeat,
	})
	c.close()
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
