package tools

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

func lookingTools() []*tool {
	return []*tool{
		define("snapshot", "The page's text and controls, with refs. Not recorded.", reads, snapshot),
		define("screenshot", "A picture of the viewport, the full page or an element.", reads, screenshot),
		define("network", "The calls so far, or with id one in full.", reads, network),
		define("console", "Console messages and page errors.", reads, console),
	}
}

type snapshotArgs struct {
	Find   string `json:"find,omitempty" jsonschema:"Only lines with this text, and those around them"`
	Target string `json:"target,omitempty" jsonschema:"Only this element's subtree"`
	Part   int    `json:"part,omitempty" jsonschema:"Of a long reply, from 1"`
}

func snapshot(ctx context.Context, c call, args snapshotArgs) (reply, error) {
	page, err := c.Snapshot(ctx, args.Target)
	if err != nil {
		return reply{}, err
	}
	shown := outline(page.Lines).withoutSpareRefs()
	if args.Find != "" {
		shown = outline(page.Lines).find(args.Find)
		if len(shown) == 0 {
			return reply{text: fmt.Sprintf("%s\nNone of its %d lines has %q.", heading(page), len(page.Lines), args.Find)}, nil
		}
	}
	parts := split(shown.texts(), partTokens)
	number := max(args.Part, 1)
	if number > len(parts) {
		return reply{}, fmt.Errorf("there is no part %d: the snapshot has %d", number, len(parts))
	}
	text := append([]string{heading(page)}, parts[number-1]...)
	if number < len(parts) {
		text = append(text, fmt.Sprintf("(part %d of %d: ask for part %d, or narrow it with find or target)", number, len(parts), number+1))
	}
	return lines(text), nil
}

type screenshotArgs struct {
	Target   string `json:"target,omitempty"`
	FullPage bool   `json:"full_page,omitempty"`
}

func screenshot(ctx context.Context, c call, args screenshotArgs) (reply, error) {
	picture, err := c.Screenshot(ctx, args.Target, args.FullPage)
	if err != nil {
		return reply{}, err
	}
	return reply{text: "Secrets are painted over.", image: picture}, nil
}

type networkArgs struct {
	ID scalar `json:"id,omitempty"`
}

func network(ctx context.Context, c call, args networkArgs) (reply, error) {
	id, err := strconv.Atoi(strings.TrimLeft(string(args.ID), "#"))
	if err != nil && args.ID != "" {
		return reply{}, fmt.Errorf("id is a number from the list of calls, not %q", args.ID)
	}
	calls, err := c.Network(ctx, id)
	if err == nil && len(calls) == 0 {
		calls = []string{"No calls yet."}
	}
	return lines(calls), err
}

func console(ctx context.Context, c call, _ struct{}) (reply, error) {
	messages, err := c.Console(ctx)
	if err == nil && len(messages) == 0 {
		messages = []string{"The console is empty."}
	}
	return lines(messages), err
}
