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

	"edgepilot/tools/client"
)

const callLimit = 3 * time.Minute

// process is a running server. Its calls and replies go to the transcript.
type process struct {
	client.Client
	transcript io.Writer
}

// connect lets the browser reach only the app, since some ask other sites for fonts or news.
func connect(ctx context.Context, project, origin string, transcript io.Writer) (*process, error) {
	cmd := exec.Command(*binary, "--headless", "--allowed-origins", origin)
	cmd.Dir, cmd.Stderr = project, transcript
	c, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	return &process{c, transcript}, err
}

func (c *process) call(ctx context.Context, tool string, arguments map[string]any) (reply string, failed bool) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	reply, failed = c.Call(ctx, tool, arguments)
	written, _ := json.Marshal(arguments)
	fmt.Fprintf(c.transcript, "> %s %s\n%s\n\n", tool, written, reply)
	return reply, failed
}

// perform makes the flow's calls. An address that starts with a slash is the app's.
func (c *process) perform(ctx context.Context, origin string, flow []step) error {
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
