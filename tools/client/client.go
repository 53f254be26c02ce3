// Package client calls an MCP server's tools as an agent does, for the commands and the measurements.
package client

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Client is one session with a server.
type Client struct{ *mcp.ClientSession }

// Connect starts a session. progress may be nil.
func Connect(ctx context.Context, transport mcp.Transport, progress func(*mcp.ProgressNotificationParams)) (Client, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "edgepilot-mcp"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			if progress != nil {
				progress(request.Params)
			}
		},
	}).Connect(ctx, transport, nil)
	return Client{session}, err
}

// Call returns a tool's reply. A call that did not get through is a failure too.
func (c Client) Call(ctx context.Context, tool string, arguments map[string]any) (text string, failed bool) {
	params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
	params.SetProgressToken(tool)
	result, err := c.CallTool(ctx, params)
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
