package page

import (
	"context"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

// searchedLately spares the several looks of one call a search each for closed shadow roots.
const searchedLately = 20 * time.Millisecond

// pass hands a node that only Chrome can reach to a function of scripts/main.js.
func (w *World) pass(ctx context.Context, node proto.BackendNodeID, function string) (result []byte, err error) {
	defer w.Release()
	params := dom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: w.id, ObjectGroup: objectGroup}
	resolved, err := Ask(ctx, w, dom.ResolveNode, params)
	if err != nil {
		return nil, err
	}
	called, err := Ask(ctx, w, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "function () { return edgepilot." + function + "(this) }", ObjectID: resolved.Object.ObjectID})
	if err != nil {
		return nil, err
	}
	return called.Result.Value, nil
}

// findClosedRoots hands the document's closed shadow roots to our world. Serialising the document is
// a cheap way to learn that it has none, or none that are new.
func (w *World) findClosedRoots(ctx context.Context) error {
	if last := w.searched.Load(); time.Since(time.Unix(0, last)) < searchedLately {
		return nil
	}
	defer func() { w.searched.Store(time.Now().UnixNano()) }()
	document, err := w.documentObject(ctx)
	if err != nil {
		return err
	}
	markup, err := Ask(ctx, w, dom.GetOuterHTML, dom.GetOuterHTMLParams{ObjectID: document, IncludeShadowDOM: new(true)})
	count, known := strings.Count(markup.OuterHTML, `<template shadowrootmode="closed"`), 0
	if err != nil || count == 0 {
		return err
	}
	if err := w.Call(ctx, &known, "closedCount"); err != nil || known >= count {
		return err
	}
	tree, err := Ask(ctx, w, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: document, Depth: new(int64(-1)), Pierce: new(true)})
	if err != nil {
		return err
	}
	for nodes := []*proto.Node{tree.Node}; len(nodes) > 0; nodes = nodes[1:] {
		node := nodes[0]
		nodes = append(append(nodes, node.ShadowRoots...), node.Children...)
		if node.ShadowRootType == "closed" {
			if _, err := w.pass(ctx, node.BackendNodeID, "adopt"); err != nil {
				return err
			}
		}
	}
	return nil
}
