package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const callLimit = 3 * time.Minute

// client is one process of the server. Its calls and replies go to the transcript.
type client struct {
	*mcp.ClientSession
	transcript io.Writer
}

// connect lets the browser reach only the app, since some ask other sites for fonts or news.
func connect(ctx context.Context, project, origin string, transcript io.Writer) (*client, error) {
	cmd := exec.Command(*binary, "--headless", "--allowed-origins", origin)
	cmd.Dir, cmd.Stderr = project, transcript
	session, err := mcp.NewClient(&mcp.Implementation{Name: "realapps"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	return &client{session, transcript}, err
}

func (c *client) call(ctx context.Context, tool string, arguments map[string]any) (reply string, failed bool) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		reply = "ERROR " + err.Error()
	} else {
		for _, part := range result.Content {
			if text, ok := part.(*mcp.TextContent); ok {
				reply += text.Text
			}
		}
	}
	written, _ := json.Marshal(arguments)
	fmt.Fprintf(c.transcript, "> %s %s\n%s\n\n", tool, written, reply)
	return reply, err != nil || result.IsError
}

// perform makes the flow's calls. An address that starts with a slash is the app's.
func (c *client) perform(ctx context.Context, origin string, flow []step) error {
	for _, s := range flow {
		arguments := maps.Clone(s.arguments)
		if address, _ := arguments["url"].(string); strings.HasPrefix(address, "/") {
			arguments["url"] = origin + address
		}
		if reply, failed := c.call(ctx, s.tool, arguments); failed {
			return fmt.Errorf("%s %v: %s", s.tool, arguments, reply)
		}
	}
	return nil
}
