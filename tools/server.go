// Package tools is the MCP face of the workbench: it decodes arguments, makes one call, and renders text.
package tools

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"edgepilot/scenarios"
)

//go:embed instructions.md
var instructions string

// tool is a tool's description with its handler.
type tool struct {
	mcp.Tool
	run func(ctx context.Context, c call) (reply, error)
	// actions turns the arguments of a tool that records steps into those steps.
	actions func(arguments json.RawMessage) ([]scenarios.Action, error)
}

// call is one request to a tool.
type call struct {
	*scenarios.Workbench
	request  *mcp.CallToolRequest
	progress *progress
}

// reply is text for a model to read: clients differ in what they show of anything structured.
type reply struct {
	text   string
	image  []byte
	failed bool
}

func lines(all []string) reply { return reply{text: strings.Join(all, "\n")} }

// effect is what a tool may do, for its annotations.
type effect int

const (
	reads effect = iota // changes nothing
	adds                // changes only the draft or the view, and loses nothing
	acts                // may do anything that the page can
	files               // changes the project's files, and not the world
)

func (e effect) annotations() *mcp.ToolAnnotations {
	switch e {
	case reads:
		return &mcp.ToolAnnotations{ReadOnlyHint: true}
	case adds:
		return &mcp.ToolAnnotations{DestructiveHint: new(false)}
	case files:
		return &mcp.ToolAnnotations{OpenWorldHint: new(false)}
	default:
		return &mcp.ToolAnnotations{} // destructive and open-world, which are the defaults
	}
}

// define makes a tool whose schema comes from its argument struct.
func define[Args any](name, description string, does effect, run func(context.Context, call, Args) (reply, error)) *tool {
	schema := schemaFor[Args]()
	return &tool{
		Tool: mcp.Tool{Name: name, Description: description, InputSchema: schema, Annotations: does.annotations()},
		run: func(ctx context.Context, c call) (reply, error) {
			args, err := decode[Args](schema, c.request.Params.Arguments)
			if err != nil {
				return reply{}, err
			}
			return run(ctx, c, args)
		},
	}
}

func allTools() []*tool {
	recording := recordingTools()
	return append(append(recording, lookingTools()...), scenarioTools(recording)...)
}

// NewServer returns an MCP server with every tool.
func NewServer(workbench *scenarios.Workbench, version string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "edge-pilot", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	for _, t := range allTools() {
		server.AddTool(&t.Tool, t.handler(workbench))
	}
	return server
}

// handler sends every answer, a failure's too, through the one place that redacts and bounds it.
func (t *tool) handler(workbench *scenarios.Workbench) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		progress, stop := keepTelling(ctx, request)
		defer stop()
		answer, err := t.runRecovering(ctx, call{workbench, request, progress})
		if err != nil && t.Name == "replay" {
			answer = reply{text: "ERROR: " + err.Error(), failed: true} // its first word is always a verdict
		} else if err != nil {
			answer = reply{text: strings.TrimSpace(err.Error() + "\n" + answer.text), failed: true}
		}
		text := workbench.Redact(answer.text)
		if shown := legible(text); shown != text {
			text = workbench.Redact(shown)
		}
		content := &mcp.TextContent{Text: bounded(defused(text))}
		result := &mcp.CallToolResult{IsError: answer.failed, Content: []mcp.Content{content}}
		if answer.image != nil {
			result.Content = append(result.Content, &mcp.ImageContent{Data: answer.image, MIMEType: "image/png"})
		}
		return result, nil
	}
}

func (t *tool) runRecovering(ctx context.Context, c call) (answer reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a tool call panicked", "tool", t.Name, "stack", string(debug.Stack()))
			err = fmt.Errorf("an internal error in %s: %v. The draft is kept", t.Name, cause)
		}
	}()
	return t.run(ctx, c)
}
